name: Send a file and some state, on a thread that the server holds
url: demo
thread_id: shopping-1
turns:
  - say: here is my list
    attach: [list.txt]
    state: {page: shopping}
    expect:
      text: {contains: I have your document}
      state: {page: shopping}
