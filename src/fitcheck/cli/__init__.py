"""The command line: shared options, and one thin file for each command."""
