"""The fetch step: the driver supervises one task for each slot, and each task makes its hosts' requests.

A host has one `HostQueue`, which is either in the schedule or has one request in flight. Its next turn is set only
when that request has ended, which is what keeps the rate limit. One thread drives all queues, and the others only
download.
"""
