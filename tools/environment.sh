# Sourced from the project's root: makes the environment .venv if need be, and activates it.
# PYTHON names the interpreter to make it with.
[ -x .venv/bin/python ] || "${PYTHON:-python3}" -m venv .venv
PATH="$PWD/.venv/bin:$PATH"
export PATH
