# Recorded in format 1, and never to be recorded again: later releases must open it as it is.
url: demo
effects: demo/effects/{thread_id}
client_tools: [{name: change_background, description: Paint it, result: Painted.}]
turns:
  - say: delete a.txt
    policy: [{do: approve}]
    expect: {effects: [{path: a.txt}]}
  - say: make the background teal
    expect: {text: Done. How does it look?}
