#!/bin/sh
# Installs visemic as a user would, with no extras, in a new environment outside the checkout,
# and runs the demo and an HTK tool there.
#
#   tools/check_install.sh wheel [DIR]   from a wheel, itself built from the sdist, and kept in DIR
#   tools/check_install.sh sdist         from the sdist
#   tools/check_install.sh git           from the last commit, by a git URL
#
# PYTHON names the interpreter, and CXX the compiler.
set -eu
project=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
kept=$(mkdir -p "${2:-$scratch}" && cd "${2:-$scratch}" && pwd)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH
export PIP_DISABLE_PIP_VERSION_CHECK=1

build() {
  "${PYTHON:-python3}" -m venv builder
  builder/bin/pip install --quiet build
  builder/bin/python -m build --quiet --outdir dist "$@" "$project"
}

case ${1:-} in
  wheel) build && source=$(ls dist/*.whl) && cp "$source" "$kept" ;;
  sdist) build --sdist && source=$(ls dist/*.tar.gz) ;;
  git) source=git+file://$project ;;
  *) echo "Usage: $0 wheel|sdist|git" >&2 && exit 2 ;;
esac

"${PYTHON:-python3}" -m venv user
user/bin/pip install --quiet --no-compile "$source"
user/bin/visemic demo -o demo
user/bin/HCopy -V
user/bin/visemic run env VISEMIC_PYTHON=/missing HCopy -V # only the server can answer this
ls user/lib/python*/site-packages/visemic/py.typed user/lib/python*/site-packages/visemic/_kernels/hmm.pyi >/dev/null
echo "visemic installs from $source, and the demo runs."
