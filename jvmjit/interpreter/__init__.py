"""The cold tier: methods translated to Python functions."""
