"""A user's own scores of texts, from a fastText model or a Python function.

Each stored score has the fingerprint of what gave it, so only new texts, or all after a change, are scored.
"""
