"""What a run found, as data that is stored, merged and reported."""
