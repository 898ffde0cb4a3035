"""Brings a stored crawl up to this release's format. There is one file for each step from a format to the next.

Each step is safe to repeat, and `format.json` is written last, so a killed migration can simply be run again.
"""
