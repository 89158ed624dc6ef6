"""Hunts for miscompiles with random graphs. `./dev fuzz --help` says how to run it."""
