name: Reject with a reason
url: demo
effects: demo/effects/{thread_id}
turns:
  - say: delete report.txt
    policy:
      - {tool: delete_file, do: reject, reason: the auditors need it}
    expect:
      approvals: [{tool: delete_file, status: rejected}]
      effects: []
      text: {contains: the auditors need it}
