"""Keep the history: record each run, fill in the past, and file tickets for lasting failures."""
