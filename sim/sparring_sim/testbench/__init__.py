"""What a user describes, made ready to check: a design, its interface and its model."""
