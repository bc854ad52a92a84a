"""The I/O around the core: requests out, events in, blocks shown, deciders asked, actions run."""
