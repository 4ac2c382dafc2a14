"""A fitted model: coefficients, covariance, leverage, tests and predictions."""
