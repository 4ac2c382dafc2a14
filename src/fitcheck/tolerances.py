"""Every allowance for rounding, each with its reason. Columns have unit length throughout."""

import sys

EPSILON = sys.float_info.epsilon

SAME_FIGURE = 1e-9
"""Relative. Two ways to compute one figure agree to this, even over millions of rows."""

TIE = 1e-11
"""Relative. Criteria of two models that differ by less are equal, and the smaller model wins."""

QR_ERROR = 1e-11
"""What QR may leave of a column that earlier ones span exactly."""

SAVED_DIGITS = 1e-14
"""Relative. Spreadsheets and R save 15 digits, so a saved sum is exact only to this."""

SINGLE_PRECISION = 1.2e-7
"""The same for a column of 32-bit floats."""

SURELY_INDEPENDENT = 1e-4
"""A column of which more is left is not worth the check for saved digits."""

NO_OVERLAP = 1e-6
"""A cosine below this is 0. It comes from an inverse, which magnifies QR_ERROR."""

NO_VARIANCE = 1e-9
"""A share of a sum of squares below this is 0, as in 1 - leverage or a singular covariance."""

NO_PIVOT = 1e-13
"""The same inside the search, where a margin for rounding covers what lies above it."""

GRAM_ERROR = 2e-15
"""The rounding in one cross-product, before an inverse magnifies it."""

RIDGE = 1e-10
"""Added to cross-products that may be singular, where the result only guides or warns."""

SPANNED = 1e-7
"""With that ridge, a column of whose squares less is left counts as spanned."""

SUMS_AGREE = 1e-6
"""Relative. Predictions saved with six digits still count as least squares."""

CONVERGED = 1e-11
"""What conjugate gradients may leave of the normal equations of absorbed labels."""

ABSORBED_ERROR = 1e-7
"""What they may then leave of a column that the labels span, where few rows connect them."""
