name: Reject all steps
url: demo
plugins: [dojo]
turns:
  - say: plan a trip to Mars
    policy:
      - {tool: generate_task_steps, do: reject}
    expect:
      calls: [{tool: generate_task_steps, result: The user rejected all proposed steps.}]
      text: {contains: will not go ahead}
