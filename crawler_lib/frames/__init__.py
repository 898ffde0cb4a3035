"""DataFrame in, DataFrame out. Nothing here reads or writes a table, and only thresholds are ever collected."""
