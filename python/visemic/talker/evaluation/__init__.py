"""Comparing generated motion with tracked motion."""
