"""The Delta tables. `deltalake` creates them, commits files that tasks wrote, and answers small queries, all
without a JVM. Spark reads them for the plan, and runs the large MERGEs. Every write can be repeated.
"""
