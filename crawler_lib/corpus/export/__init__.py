"""Writes the corpus to JSON Lines, Parquet or WARC shards.

The manifest is written last, so an export that has one is complete.
"""
