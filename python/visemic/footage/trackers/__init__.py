"""Lip trackers that learn one face from a few labelled frames."""
