"""The small objects and plain Parquet files under a crawl's ROOT, in a folder or on S3.

An object appears whole or not at all. The marker of a finished step is written after the step's files.
"""
