"""The operator API. It holds no Spark session and no state: all that it knows, it reads from the crawls."""
