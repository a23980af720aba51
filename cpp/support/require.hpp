#pragma once

#include <stdexcept>

namespace visemic {

// Checks a kernel's argument; Python sees a ValueError.
inline void require(bool condition, const char* expectation) {
  if (!condition) throw std::invalid_argument(expectation);
}

}  // namespace visemic
