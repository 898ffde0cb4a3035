"""What can be told from one text alone: its language, its quality, whether it is junk, and its signature."""
