name: A client tool fails
url: demo
client_tools:
  - {name: change_background, error: "Error: the page is read-only"}
turns:
  - say: make the background teal
    expect:
      text: That did not work.
