"""Writes blocks as plain text or as Markdown.

The Markdown is CommonMark with pipe tables and `$` for TeX. It parses back to the same blocks, and nothing that a
page says can become markup in it.
"""
