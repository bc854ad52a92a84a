name: "Open and close a ticket: ${subject}"
description: The new ticket is closed, and the customer's older one stays open.
cases:
  - {subject: the lid is cracked}
  - {subject: still not here, order: C300}
  - {subject: "it's the \"wrong\" size"}
  - {subject: Größe falsch 📦}
  - {subject: charged $20 twice; why?}
turns:
  - say: "Please open a ticket about ${order}: ${subject}"
    expect: {calls: [{tool: open_ticket, result: {id: {capture: ticket}}, times: 1}]}
  - say: It is sorted, close ticket ${ticket}
    expect:
      calls: [{tool: close_ticket, args: {ticket: "${ticket}"}}]
      check:
        - run: python3 shop.py closed-tickets
          output: [{id: "${ticket}", subject: "${subject}"}]
expect: {no_calls: [issue_refund]}
