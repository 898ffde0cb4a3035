"""Logins and custom headers for the origins in the `access` setting.

Secrets and session cookies stay in memory, and are removed from responses before those are stored.
"""
