"""Mixture density networks and their optimisers."""
