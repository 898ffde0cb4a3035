"""The rules of crawling, as pure functions: no sockets, no files, and clocks and chance are passed in."""
