"""A repository's status page, served by the App and written by `firstfail status`."""
