"""What to tell people: a file for each doubt about a verdict, and the notes."""
