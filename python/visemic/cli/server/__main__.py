"""Start the server, given its listening socket and a pidfd of the command that it serves."""

import os
import sys

if os.fork():  # a script that waits for all its children must not find the server among them
    os._exit(0)

from visemic.cli.server.serving import serve

serve(*map(int, sys.argv[1:]))
