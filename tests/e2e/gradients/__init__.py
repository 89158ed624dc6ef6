"""Graphs whose gradients are tested, and the ways to test them."""
