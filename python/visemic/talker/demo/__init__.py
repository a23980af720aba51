"""The demo: a synthetic corpus, and a small HTK recipe that trains on it."""
