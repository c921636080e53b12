"""Jenkins. Start at `source.py`."""
