"""Answers for the operator. They read the tables with `deltalake`, and never start Spark."""
