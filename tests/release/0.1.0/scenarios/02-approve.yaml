name: Approve a deletion
url: demo
effects: demo/effects/{thread_id}
tags: [tour]
turns:
  - say: delete report.txt
    policy:
      - {tool: delete_file, args: {path: report.txt}, do: approve}
    expect:
      approvals: [{tool: delete_file, status: approved}]
      effects: [{path: report.txt}]
      text: I deleted report.txt.
