"""What a user can set: `model` declares it, `sources` gathers it."""
