"""The jobs that commands and benches do, from benches to results."""
