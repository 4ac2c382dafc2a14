"""Delimited text: decoding, the header, rows and fields, and lines that are not data."""
