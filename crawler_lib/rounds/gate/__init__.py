"""The quality gate: Great Expectations checks a round's counts before the round is published.

A round that breaks an invariant publishes nothing until an operator decides. The gate never reads a page's body.
"""
