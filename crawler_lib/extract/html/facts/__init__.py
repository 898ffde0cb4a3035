"""What a page says of itself: its headline, description, author, date and licence. `page` asks each module in turn.

They read the tree and the outline that the main text needed. Where a page does not say, the fact is None: nothing is
guessed.
"""
