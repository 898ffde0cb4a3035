"""Computes the new rows of `frontier` and `hosts` from seeds, requests and links.

There is one staged row for each key. A link never resets a known URL, unless it removes the reason for skipping it.
"""
