"""The parts of `predict`, and the accuracy of any predictions."""
