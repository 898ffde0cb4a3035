"""A small web on loopback, for `lakecrawl demo`. It needs no network."""
