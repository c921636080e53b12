"""Builds: runs of a CI service other than GitHub Actions."""
