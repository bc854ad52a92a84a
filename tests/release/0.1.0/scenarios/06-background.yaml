name: A UI action that needs no decision
url: demo
plugins: [dojo]
tags: [tour]
turns:
  - say: make the background teal
    expect:
      calls: [{tool: change_background, result: Background changed successfully.}]
      approvals: []
