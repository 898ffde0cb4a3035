"""The `lakecrawl` command and the entry points of `jobs/`. They only parse arguments and print results.

A `CrawlError` is printed as one message and mapped to an exit status.
"""
