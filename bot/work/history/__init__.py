"""Between findings and the history: a run's attempts, and what the past says of its failures."""
