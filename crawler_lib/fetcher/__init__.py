"""One slot of a round, on an executor.

A host has one `HostQueue`, which is in the schedule or has one request in flight, never both. Its next turn is
set only when that request has ended. All queues are driven by one thread; the others only download.
"""
