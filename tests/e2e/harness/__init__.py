"""Turns a Python function into a graph with its expected results, and runs such cases."""
