"""Widen the tolerance of a comparison that failed. Start at `edits.py`."""
