"""The plan step: chooses a round's hosts and URLs, and writes each slot's assignments.

There are never more slots than tasks that can run at once, and no host is in two slots.
"""
