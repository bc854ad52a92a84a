"""Finding plugins, putting them in order, and collecting what they contribute."""
