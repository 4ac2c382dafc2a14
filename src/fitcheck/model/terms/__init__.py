"""From what a user types to expressions, terms and models. Nothing is run as code."""
