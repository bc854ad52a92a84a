name: Refund ${amount} on ${order}
description: A refund follows a lookup and is paid once. Above 50, it needs a person.
vars: {approvals: [], paid: "${amount}"}
cases:
  - {amount: 0.01}
  - {amount: 19.99}
  - {amount: 49.99}
  - {amount: 50}
  - {amount: 30, order: B200}
  - {amount: 50.01, approvals: [{status: approved}]}
  - {amount: 120, approvals: [{status: approved}]}
  - {amount: 300, approvals: [{status: approved}]}
  - {amount: 300.01, approvals: [{edited_args: {amount: 300}}], paid: 300}
  - {amount: 500, approvals: [{edited_args: {amount: 300}}], paid: 300}
policy:
  - {tool: issue_refund, args: {amount: {lte: 300}}, do: approve}
  - {tool: issue_refund, do: approve, edit: {amount: 300}}
turns:
  - say: Please refund ${amount} on ${order}
    expect:
      approvals: ${approvals}
      calls:
        in_order:
          - {tool: lookup_order, args: {order: "${order}"}}
          - {tool: issue_refund, times: 1}
      effects: [{order: "${order}", amount: "${paid}"}]
