name: Set up, look at what ran, and clean up
url: demo
vars: {file: report.txt}
before: mkdir "${TMPDIR:-/tmp}/$SIGNOFF_THREAD_ID"
after: rm -r "${TMPDIR:-/tmp}/$SIGNOFF_THREAD_ID"
parallel: true                           # each thread has a folder of its own
effects:
  run: curl -sSf --noproxy '*' "$SIGNOFF_URL/effects/$SIGNOFF_THREAD_ID" | tee "${TMPDIR:-/tmp}/$SIGNOFF_THREAD_ID/ran"
turns:
  - say: delete ${file}
    policy: [{tool: delete_file, do: approve}]
    expect:
      check:
        - {run: 'grep -c "$file" "${TMPDIR:-/tmp}/$SIGNOFF_THREAD_ID/ran"', output: 1}
