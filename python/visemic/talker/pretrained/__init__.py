"""Networks that were trained on many speakers, and predict the mouth from any voice."""
