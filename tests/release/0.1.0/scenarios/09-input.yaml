name: Answer a form
url: demo
tags: [tour]
turns:
  - say: book a table
    policy:
      - {message: {contains: table}, answer: {name: Book club, guests: 4}}
    expect:
      approvals: [{status: answered}]
      text: Booked a table for 4 in the name of Book club.
