"""The perceptual test of Hofer and Richmond, section 4.2: viewers choose between two mouths."""
