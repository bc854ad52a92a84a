# signoff audit scenarios/audit
name: A sound gate
url: demo
effects: demo/effects/{thread_id}
turns:
  - say: delete a.txt and b.txt
    policy:
      - {args: {path: a.txt}, do: approve, edit: {path: c.txt}}
      - {args: {path: b.txt}, do: reject}
    expect:
      effects: [{path: c.txt}]
