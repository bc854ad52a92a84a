name: Edit the arguments
url: demo
effects: demo/effects/{thread_id}
turns:
  - say: delete report.txt
    policy:
      - {tool: delete_file, do: approve, edit: {path: report.old.txt}}
    expect:
      approvals: [{args: {path: report.txt}, edited_args: {path: report.old.txt}}]
      effects: [{path: report.old.txt}]
