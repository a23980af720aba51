#!/bin/sh
# Installs visemic into .venv, then runs the static checks and the tests. Arguments go to pytest.
# VISEMIC_WHEEL names a wheel of this tree that is built already.
set -eu
cd "$(dirname "$0")/.."
. tools/environment.sh

echo "Compiling and installing visemic into .venv; this takes a few minutes."
python -m pip install --quiet --disable-pip-version-check "${VISEMIC_WHEEL:-.}[dev]" \
  --config-settings=cmake.define.VISEMIC_WERROR=ON --config-settings=build-dir=build/check

ruff check .
ruff format --check .
find cpp -name '*.[ch]pp' -exec clang-format --dry-run --Werror {} +
mypy
lint-imports --no-cache
# Each core has a worker already, so BLAS's idle threads must sleep at once instead of spinning.
OPENBLAS_THREAD_TIMEOUT=4 pytest --numprocesses=auto "$@"
