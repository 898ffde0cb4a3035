"""Makes one HTTP request with `requests`.

It connects only to an address that the address rule allows, and keeps to one deadline and one size limit. Whatever
the server does, the result is a `Reply` and never an exception.
"""
