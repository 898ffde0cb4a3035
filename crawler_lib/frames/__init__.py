"""DataFrame in, DataFrame out. Nothing here reads, writes or collects."""
