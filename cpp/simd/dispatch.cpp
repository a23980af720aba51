#include "simd/dispatch.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace visemic::simd {
namespace {

constexpr const char* kNames[] = {"baseline", "avx2", "avx512"};

InstructionSet best_supported() {
#if defined(__x86_64__)
#if !defined(VISEMIC_NO_AVX512)
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw")) {
    return InstructionSet::avx512;
  }
#endif
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return InstructionSet::avx2;
#endif
  return InstructionSet::baseline;
}

}  // namespace

InstructionSet instruction_set() {
  const char* cap = std::getenv("VISEMIC_SIMD");
  if (cap == nullptr || *cap == '\0') return best_supported();
  const auto found = std::ranges::find(kNames, std::string(cap));
  if (found == std::end(kNames)) {
    throw std::invalid_argument("VISEMIC_SIMD must be baseline, avx2 or avx512");
  }
  return std::min(best_supported(), static_cast<InstructionSet>(found - kNames));
}

const char* instruction_set_name() { return kNames[static_cast<int>(instruction_set())]; }

}  // namespace visemic::simd
