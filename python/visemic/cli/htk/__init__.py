"""One module for each HTK tool; each defines a `Tool` subclass with the name of the tool."""
