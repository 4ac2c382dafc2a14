"""A file or DataFrame, as a table of typed columns."""
