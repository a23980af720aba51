"""`visemic run`: a server that has the HTK tools loaded, and forks a process for each call."""
