"""The side job that computes PageRank for the plan.

It writes only `ranks`, under its own lease, so it can run beside the crawl.
"""
