"""A file or DataFrame, as blocks of typed columns."""
