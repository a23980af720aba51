"""The work of each HTK tool, as a function from files to files."""
