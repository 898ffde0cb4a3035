"""Seed files as people have them, read in constant memory."""
