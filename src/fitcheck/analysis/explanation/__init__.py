"""The parts of `explain`."""
