"""Answers for the operator: `status`, `why`, `failed`, `inspect`, `sql`, the HTML report, and tables by name.

They never write to the crawl, and they read crawls of older formats as they are. Only `frames` starts Spark.
"""
