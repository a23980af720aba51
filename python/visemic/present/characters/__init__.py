"""The user's own characters: rigged models, and folders of drawn mouths."""
