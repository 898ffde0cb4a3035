"""Finds hosts that copy another host, and the queued URLs that therefore need no request.

A sample of a mirror's URLs is always fetched, so a host that stops copying is noticed.
"""
