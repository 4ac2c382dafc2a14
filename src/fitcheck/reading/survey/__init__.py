"""Choosing how each column is read."""
