name: Choose among five steps
url: demo
plugins: [dojo]
tags: [tour]
turns:
  - say: plan a trip to Mars
    policy:
      - {tool: generate_task_steps, do: approve, answer: {deselect: [2, 4]}}
    expect:
      text: "I will go ahead with: Pick a launch window, Pack supplies, Lift off."
