#!/bin/sh
# How near Gaussian scoring comes to the processor's peak, for each instruction set that it has.
#
#     tools/bench/peak.sh [baseline] [avx2] [avx512]
#
# The flags are those of CMakeLists.txt. "With the sums" adds each mixture's log-sum-exp.
set -eu
root=$(dirname "$0")/../..
program=$(mktemp)
trap 'rm -f "$program"' EXIT

for name in ${*:-baseline avx2 avx512}; do
  case $name in
    avx2) flags="-mavx2 -mfma" ;;
    avx512) flags="-mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma" ;;
    *) flags= ;;
  esac
  [ -z "$flags" ] || grep -q "$name" /proc/cpuinfo || continue
  ${CXX:-c++} -std=c++20 -O3 -fno-math-errno -ffp-contract=fast -Wno-psabi $flags \
    -DVISEMIC_ISA="$name" -I "$root/cpp" -o "$program" \
    "$root/tools/bench/peak.cpp" "$root/cpp/hmm/scoring.simd.cpp"
  printf '\n%s: ' "$name"
  "$program"
done
