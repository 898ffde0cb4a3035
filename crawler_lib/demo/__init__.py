"""A small web on loopback, for `lakecrawl demo`."""
