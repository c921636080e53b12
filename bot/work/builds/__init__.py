"""Builds of other CI services: reading one from its server, and loading those that are stored."""
