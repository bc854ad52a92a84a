"""One file for each way that servers pause. docs/frameworks.md has what was observed."""
