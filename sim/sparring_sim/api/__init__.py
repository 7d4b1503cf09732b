"""The Bench that users write, and loading one from its file."""
