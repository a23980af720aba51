"""From a mouth's points to the features that a method models, and back."""
