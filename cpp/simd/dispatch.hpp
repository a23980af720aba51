// Run-time choice of instruction set.
//
// A file named *.simd.cpp is compiled once for each set, with its code inside
// `namespace visemic::VISEMIC_ISA`. It must use no inline function or template from outside that
// namespace (std::vector, std::min, std::span and the like): the linker would keep a single copy,
// perhaps the AVX-512 one, and older processors would crash. Hand it plain pointers and structs.
#pragma once

namespace visemic::simd {

enum class InstructionSet { baseline, avx2, avx512 };

// The best set that this processor runs, capped by the environment variable VISEMIC_SIMD.
InstructionSet instruction_set();
const char* instruction_set_name();

template <class Function>
Function* select(Function* baseline, Function* avx2, Function* avx512, bool is_narrow) {
  Function* const versions[] = {baseline, avx2, is_narrow ? avx2 : avx512};
  return versions[static_cast<int>(instruction_set())];
}

}  // namespace visemic::simd

// Inside `namespace visemic`, declares functions once for each instruction set.
#define VISEMIC_DECLARE_SIMD(...) \
  namespace baseline {            \
  __VA_ARGS__;                    \
  }                               \
  namespace avx2 {                \
  __VA_ARGS__;                    \
  }                               \
  namespace avx512 {              \
  __VA_ARGS__;                    \
  }

// A pointer to the version of `name` for this processor. Select once, outside hot loops.
#define VISEMIC_SELECT(name) VISEMIC_SELECT_FOR(name, false)

// The same, but for work that `is_narrow` enough to fit 256 bits, AVX2's version replaces
// AVX-512's.
#if defined(VISEMIC_NO_AVX512)
#define VISEMIC_SELECT_FOR(name, is_narrow)                                                        \
  ::visemic::simd::select(::visemic::baseline::name, ::visemic::avx2::name, ::visemic::avx2::name, \
                          is_narrow)
#elif defined(__x86_64__)
#define VISEMIC_SELECT_FOR(name, is_narrow)                                 \
  ::visemic::simd::select(::visemic::baseline::name, ::visemic::avx2::name, \
                          ::visemic::avx512::name, is_narrow)
#else
#define VISEMIC_SELECT_FOR(name, is_narrow) \
  (static_cast<void>(is_narrow), &::visemic::baseline::name)
#endif
