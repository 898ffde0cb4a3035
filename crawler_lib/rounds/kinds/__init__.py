"""The kinds of round. Each has a file with its steps in their order, and its line in `rounds.one_round`."""
