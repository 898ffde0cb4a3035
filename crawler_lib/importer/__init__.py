"""`lakecrawl import`: WARC files become a round, with no request to any site.

Tasks read the files into `pages`, each URL keeps its latest word, and the usual steps parse and publish those.
"""
