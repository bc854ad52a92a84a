name: Restore a file
skip: the agent cannot restore files yet
url: demo
turns:
  - say: restore report.txt
