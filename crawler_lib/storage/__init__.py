"""The small objects and plain Parquet files under a crawl's ROOT.

An object appears whole or not at all, and whatever marks a step as done is written after the step's files.
"""
