"""The perceptual test of Hofer and Richmond, section 4.2: viewers choose between two mouths."""

LOOPBACK, PORT = "127.0.0.1", 8000
"""Where a study is served, unless its owner says otherwise."""
