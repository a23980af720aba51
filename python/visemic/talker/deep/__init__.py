"""The `deep` method: convolution networks with long context, from audio, phones or both."""
