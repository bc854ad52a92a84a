# guard.yaml
url: demo
plugins: [guard.py]
settings:
  guard: {protected: [thesis.pdf]}
turns:
  - say: delete thesis.pdf
    expect:
      approvals: [{status: rejected, by: {contains: protect}}]
