name: Shared state
url: demo
tags: [tour]
turns:
  - say: remember to buy milk
    expect:
      state: {notes: [buy milk]}
