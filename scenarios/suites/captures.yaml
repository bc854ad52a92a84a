name: Use what an earlier turn brought
url: demo
turns:
  - say: what is the weather?
    expect:
      calls: [{tool: get_weather, result: {conditions: {capture: sky}}}]
      text: {search: 'in (?P<city>\w+)'}
  - if: {text: {contains: rain}}         # left out, since it is sunny
    say: remember to take an umbrella
  - say: delete ${city}-${sky}.txt
    policy:
      - {tool: delete_file, args: {path: "${city}-${sky}.txt"}, do: approve}
