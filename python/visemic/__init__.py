"""Lip motion from speech, on a reimplementation of HTK and HTS."""

__version__ = "0.1.0"
