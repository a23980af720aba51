"""Lip contours, the features made from them, and visemes."""
