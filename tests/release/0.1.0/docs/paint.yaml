# paint.yaml
url: demo
plugins: [paint.py]
turns:
  - say: make the background teal
    policy: [{tool: change_background, do: approve, answer: dark}]
    expect:
      calls: [{result: Painted it dark teal.}]
