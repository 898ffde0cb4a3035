"""The rows that the stages hand each other. A record's fields are its table's columns."""
