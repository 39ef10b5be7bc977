"""Puts the parts together; the one implementation of each use case."""
