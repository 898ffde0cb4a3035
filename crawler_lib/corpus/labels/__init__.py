"""Labels that depend on one text alone: language, quality rules, junk, and the MinHash signature.

They are pure functions. `LABELLER` versions them, so that a changed rule labels every text again.
"""
