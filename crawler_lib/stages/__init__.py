"""The steps of a round. Each reads, calls the layer below, and writes; each is safe to repeat.

The modules named `*_task` run on executors, and import no Spark.
"""
