"""Grading a class: each submission found, contained, checked and scored."""
