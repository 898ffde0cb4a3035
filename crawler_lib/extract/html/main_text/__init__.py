"""Finds the main text of an HTML page with a small trained model. The same page always gives the same text."""
