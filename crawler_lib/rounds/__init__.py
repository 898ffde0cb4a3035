"""The driver: the order of a round's steps, recovery, and the loop over rounds.

Each finished step stores its result, and a new driver skips those steps. The `rounds` row is the commit point.
"""
