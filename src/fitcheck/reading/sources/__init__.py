"""Where a table comes from: paths, pipes, compression, workbooks, Parquet and DataFrames."""
