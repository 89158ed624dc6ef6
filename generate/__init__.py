"""Writes the files that follow from the ops' records. `./dev generate` runs it."""
