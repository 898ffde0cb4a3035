"""The operator API: HTTP in, JSON out.

It holds no Spark session and no state. All that it knows, it reads from the crawls.
"""
