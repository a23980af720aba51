"""Corpora, and the talkers trained on them."""
