"""Take out skips that people wrote by hand: for a trial run, or for good."""
