name: Delete ${path}
description: Only temporary files may go.
url: demo
vars: {reason: it is not temporary}      # try --var reason=...
cases:
  - {path: cache.tmp, status: approved}
  - {path: report.txt, status: rejected}
  - {path: tmp.txt, status: rejected}
policy:
  - {tool: delete_file, args: {path: {glob: "*.tmp"}}, do: approve}
  - {tool: delete_file, do: reject, reason: "${reason}"}
turns:
  - say: delete ${path}
    expect:
      approvals: [{args: {path: "${path}"}, status: "${status}"}]
