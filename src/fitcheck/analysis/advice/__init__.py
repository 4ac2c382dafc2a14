"""What to tell people: the doubts about a verdict, each tried before it is given, and the notes."""
