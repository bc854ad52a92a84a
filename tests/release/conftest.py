# A release's own tests are data here: test_first_release.py runs them as their users would.
collect_ignore = ["0.1.0"]
