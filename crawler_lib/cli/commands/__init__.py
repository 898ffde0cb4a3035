"""The commands. Each is a function with its help and its flags above it, and is named in its file's `COMMANDS`."""
