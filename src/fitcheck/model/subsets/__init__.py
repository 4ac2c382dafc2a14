"""The best subset of each size: a greedy start, swaps, and a proof by branch and bound."""
