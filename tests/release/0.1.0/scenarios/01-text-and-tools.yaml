name: Text and a server tool
url: demo
tags: [tour]
turns:
  - say: What is the weather in Lisbon?
    expect:
      calls: [{tool: get_weather, args: {city: Lisbon}, result: {conditions: sunny}}]
      text: {contains: sunny}
      approvals: []
