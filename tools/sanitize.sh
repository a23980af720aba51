#!/bin/sh
# Builds the kernels with GCC's sanitizers and runs tests on them. It needs Linux, and the
# environment that tools/check.sh makes.
#
#   tools/sanitize.sh address [PYTEST ARGUMENTS]   AddressSanitizer, UBSan and checked containers
#   tools/sanitize.sh thread [PYTEST ARGUMENTS]    ThreadSanitizer, on four threads
#
# --build-only or --no-build, before pytest's arguments, does only one of the two steps.
# VISEMIC_FUZZ=N makes the fuzz tests N times as long, and VISEMIC_FUZZ_SEED gives them new inputs.
set -eu
cd "$(dirname "$0")/.."
. tools/environment.sh

case ${1:-} in
  address)
    sanitizers=address,undefined runtime=libasan.so flags=-D_GLIBCXX_ASSERTIONS
    tests="tests/faults/test_damaged_files.py tests/faults/test_kernel_arguments.py
      tests/faults/test_bad_data.py tests/hmm tests/formats tests/signal" ;;
  thread) sanitizers=thread runtime=libtsan.so flags= tests=tests/faults/test_threads.py ;;
  *) echo "Usage: $0 address|thread [--build-only|--no-build] [PYTEST ARGUMENTS]" >&2 && exit 2 ;;
esac
build=$PWD/build/$1
shift

build_kernels() {
  # Code that this processor cannot run would never be checked.
  grep -q avx512 /proc/cpuinfo && avx512=ON || avx512=OFF
  rm -rf "$build/package"
  CXXFLAGS=$flags python -m pip install --quiet --disable-pip-version-check --no-deps . \
    --target "$build/package" -C build-dir="$build/objects" -C cmake.build-type=None \
    -C cmake.define.VISEMIC_SANITIZE=$sanitizers -C cmake.define.VISEMIC_AVX512=$avx512
}

case ${1:-} in
  --build-only) build_kernels; exit ;;
  --no-build) shift; ls "$build/package/visemic" >/dev/null ;; # else the plain build would pass
  *) build_kernels ;;
esac
[ $# -gt 0 ] || set -- $tests

# Python itself is not instrumented, so the runtime must be loaded first, and with it the C++
# library, whose exceptions it intercepts. NumPy's BLAS threads would only add false reports.
python=$(python -c 'import sys; print(sys.executable)')
LD_PRELOAD="$(c++ -print-file-name=$runtime) $(c++ -print-file-name=libstdc++.so)" \
  ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1 \
  TSAN_OPTIONS=halt_on_error=1:allocator_may_return_null=1 \
  PYTHONMALLOC=malloc PYTHONPATH="$build/package" OPENBLAS_NUM_THREADS=1 VISEMIC_THREADS=4 \
  exec "$python" -m pytest --capture=sys "$@"
