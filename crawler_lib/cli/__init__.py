"""The `lakecrawl` command: arguments in, words out."""
