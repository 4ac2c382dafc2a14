"""Every allowance for rounding, each with its reason."""

import sys

EPSILON = sys.float_info.epsilon

SAME_FIGURE = 1e-9
"""Relative. Two ways to compute one figure agree to this, even over millions of rows."""
