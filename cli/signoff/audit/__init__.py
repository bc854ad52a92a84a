"""`signoff audit`: answering a pause badly on purpose, and seeing what really runs."""
