"""What a user can set: `model` declares the settings, and `sources` gathers them.

Unknown keys are refused, and no setting holds a secret.
"""
