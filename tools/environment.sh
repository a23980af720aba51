# Sourced from the project's root: makes the environment .venv if need be, and activates it.
# PYTHON names the interpreter to make it with.
# pip is upgraded first, since a later step could replace it while another is running it.
[ -x .venv/bin/python ] || "${PYTHON:-python3}" -m venv --upgrade-deps .venv >/dev/null
PATH="$PWD/.venv/bin:$PATH"
export PATH
