name: Look first, and delete once
url: demo
forwarded_props: {usage: true}           # the built-in agent then reports tokens
policy: [{tool: delete_file, do: approve}]
turns:
  - say: weather in Oslo
  - say: delete picnic.txt
expect:                                  # over both turns
  calls:
    in_order:
      - get_weather
      - {tool: delete_file, times: 1}
  seconds: {lt: 30}
  tokens: {lt: 100}
