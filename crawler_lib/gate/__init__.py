"""Great Expectations judges a round's measures before the round is published. It never sees a page."""
