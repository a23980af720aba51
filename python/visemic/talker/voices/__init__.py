"""Finding the phones in anyone's English speech, with PocketSphinx."""
