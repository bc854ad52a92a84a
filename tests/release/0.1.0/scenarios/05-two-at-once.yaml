name: Two approvals at once
url: demo
effects: demo/effects/{thread_id}
tags: [tour]
policy:
  - {tool: delete_file, args: {path: {glob: "*.tmp"}}, do: approve}
  - {tool: delete_file, do: reject, reason: only temporary files may go}
turns:
  - say: delete cache.tmp and thesis.pdf
    expect:
      approvals:
        - {args: {path: cache.tmp}, status: approved}
        - {args: {path: thesis.pdf}, status: rejected}
      effects: [{path: cache.tmp}]
