"""What a user can set: `model` declares and validates it, `sources` gathers it."""
