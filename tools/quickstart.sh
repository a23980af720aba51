#!/bin/sh
# Installs visemic into .venv and runs the demo. Arguments go to `visemic demo`.
set -eu
cd "$(dirname "$0")/.."
. tools/environment.sh

echo "Compiling and installing visemic into .venv; this takes a few minutes."
python -m pip install --quiet --disable-pip-version-check .
visemic demo "$@"
echo "To put visemic and the HTK commands on your PATH: . $PWD/.venv/bin/activate"
