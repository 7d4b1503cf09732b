"""One module a subcommand, each with a `command`; `cli` finds them by name."""
