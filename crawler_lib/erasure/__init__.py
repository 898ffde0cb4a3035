"""`lakecrawl forget`: removes a domain or a URL from every table, and deletes the files that held it.

An erasure is a round of its own, so one that is interrupted is finished by the next driver.
"""
