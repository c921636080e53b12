"""Retire skips that trial runs show to be needless, and hand-written ones whose ticket is fixed."""
