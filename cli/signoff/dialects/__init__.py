"""What a dialect plugin works with, which dialect has a thread, and the requests that result."""
