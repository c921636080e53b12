"""Results from CI outside GitHub Actions: those that jobs submit, and builds that we read."""
