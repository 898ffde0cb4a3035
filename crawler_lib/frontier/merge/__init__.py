"""Computes the new rows of `frontier` and `hosts` from seeds, requests and links.

All the rules are in plain Python, under `reducer.update_domain`. Spark only brings each domain's inputs together.
There is one staged row for each key. A link never resets a known URL, unless it removes the reason for skipping it.
"""
