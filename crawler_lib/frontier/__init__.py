"""The known URLs and hosts: how they come in, which a round takes, and how its results are merged.

Each URL has one row in `frontier`, and each hostname one in `hosts`. All hosts of a registrable domain are planned
into one slot. New rows are staged as whole values before any MERGE, so a repeated merge changes nothing.
"""
