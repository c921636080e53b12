"""The history of a repository's jobs, and what it says about a failure."""
