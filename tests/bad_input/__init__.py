"""Damaged classes, jars, argument files and caches, from seeded mutations of good ones."""
