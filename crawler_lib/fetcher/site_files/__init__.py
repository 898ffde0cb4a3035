"""The files that an origin needs before its pages: robots.txt, tdmrep.json, RSL licences and missing certificates.

Each is requested by the host that serves it, on that host's clock and, but for robots.txt itself, under its rules.
"""
