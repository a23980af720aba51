"""Linear transforms of a model set: applying them, estimating them and tying them in classes."""
