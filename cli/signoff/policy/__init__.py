"""Who decides a pause: rules, then deciders, then `--auto`, then a person."""
