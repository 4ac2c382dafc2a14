"""The ordered stage: columns are made, rows are filtered, and gaps are dealt with."""
