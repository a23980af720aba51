"""The model set, and what is done to it."""
