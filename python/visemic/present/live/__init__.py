"""Animating sound as it arrives: where it comes from, and where its frames go."""
