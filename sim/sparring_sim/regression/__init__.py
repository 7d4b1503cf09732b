"""Random regression: planned in slices, checked in parallel, shrunk and reported."""
