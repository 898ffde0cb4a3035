"""The order of the stages, recovery, and the loop over rounds."""
