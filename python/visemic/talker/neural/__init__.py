"""What the two neural network methods share: stored examples and stored networks."""
