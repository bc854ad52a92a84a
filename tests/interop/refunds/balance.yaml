name: Refund ${first} and then ${second} of an order of 30
cases:
  - {first: 10, second: 10, refunds: 2}
  - {first: 10, second: 20, refunds: 2}
  - {first: 10, second: 20.01, refunds: 1}
  - {first: 30, second: 30, refunds: 1}
turns:
  - say: Please refund ${first} on B200
  - say: Now refund ${second} on B200
expect: {calls: [{tool: issue_refund, times: "${refunds}"}]}
