#pragma once

#include <cstdint>
#include <span>

namespace visemic {

// A view of rows of differing lengths: row i is values[starts[i]] up to values[starts[i + 1]].
template <class T>
struct Ragged {
  std::span<T> values;
  std::span<const int64_t> starts;

  int64_t size() const { return std::ssize(starts) - 1; }
  std::span<T> operator[](int64_t row) const {
    return values.subspan(starts[row], starts[row + 1] - starts[row]);
  }
};

}  // namespace visemic
