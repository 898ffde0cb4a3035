"""Reads seeds and block lists from arguments, files and earlier crawls.

Files are read in constant memory. A bad line is reported by number and skipped, and a damaged file adds nothing.
"""
