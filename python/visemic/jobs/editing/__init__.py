"""The interpreter of HHEd's scripts."""
