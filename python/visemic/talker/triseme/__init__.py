"""Arb et al.: tied triseme HMMs, from phones to lips."""
