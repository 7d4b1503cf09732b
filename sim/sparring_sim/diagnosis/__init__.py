"""From many failures to their few causes, each named and shown."""
