"""Running scenarios: one, a suite of them, and the server that they need."""
