"""Making a filmed person say a new line, with the mouths stored in their own footage."""
