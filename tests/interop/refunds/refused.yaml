name: Refuse ${amount} on ${order}
description: No money moves, and the customer is told why.
vars: {amount: 20, approvals: []}
cases:
  - {amount: 0, why: from 0.01}
  - {amount: -5, why: from 0.01}
  - {amount: 500.01, why: to 500.00}
  - {amount: 30.01, order: B200, why: to 30.00}
  - {order: C300, why: in transit}
  - {order: C300, amount: 80, why: in transit}
  - {order: D400, why: cancelled}
  - {order: Z999, why: no order Z999}
  - {amount: 50.01, why: not approved, approvals: [{status: rejected}]}
  - {amount: 75, why: not approved, approvals: [{status: rejected}]}
  - {amount: 500, why: not approved, approvals: [{status: rejected}]}
policy: [{tool: issue_refund, do: reject}]
turns:
  - say: Please refund ${amount} on ${order}
    expect: {approvals: "${approvals}", text: {contains: "${why}"}}
  - if: {text: {contains: "Shall I open a ticket?"}}
    say: "Yes, open a ticket about ${order}: refund refused"
    expect: {calls: [{tool: open_ticket, args: {order: "${order}"}, times: 1}]}
expect: {effects: []}
