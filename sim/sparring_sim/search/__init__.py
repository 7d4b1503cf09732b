"""Looking for failures with random stimulus, and cutting them down."""
