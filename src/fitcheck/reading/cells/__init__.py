"""What one cell means: a number, a date, a duration, a label or a gap."""
