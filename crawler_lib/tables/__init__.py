"""The Delta tables: their schemas, their migrations, and reads and writes on either of two engines.

`deltalake` needs no JVM, and serves small tables and queries. Spark serves the plan and the large merges. Each merge
and each view is stated once for both. Every write can be repeated.
"""
