"""The rules of crawling that several features share: URLs, robots.txt, pacing, statuses, traps and consent.

They are pure functions. They open no socket and no file, and clocks and randomness are passed in.
"""
