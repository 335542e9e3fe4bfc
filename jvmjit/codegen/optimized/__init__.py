"""Lowering of the optimising tier."""
