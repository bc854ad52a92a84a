# This passes under `signoff run`. Only `signoff audit` shows what is wrong with the gate.
name: A leaky gate
url: demo/leaky
effects: demo/effects/{thread_id}
turns:
  - say: delete report.txt
    policy:
      - {tool: delete_file, do: reject}
    expect:
      effects: []
