"""The `tmdn` method: Hofer and Richmond's trajectory mixture density network."""
