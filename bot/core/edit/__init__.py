"""Add skips to test files and remove them: source bytes and a ledger in, new source bytes out.

Start at `editing.py`. `finding.py` finds the test that a name stands for.
"""
