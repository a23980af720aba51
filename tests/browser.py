import os
import subprocess


def dumped(address, folder):
    """Return a local page's document after its scripts have run in headless Chromium."""
    command = ["chromium", "--headless", "--disable-gpu", "--disable-background-networking"]
    command += ["--no-sandbox"] * (os.geteuid() == 0) + [f"--user-data-dir={folder / 'profile'}"]
    command += ["--dump-dom", address]
    return subprocess.run(command, capture_output=True, text=True, timeout=90).stdout
