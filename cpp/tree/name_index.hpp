// Finds the names that match a pattern (text/pattern.hpp).
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace visemic {

// Records which names hold each run of three bytes, so that a pattern is tried only on the names
// that hold all of its own.
class NameIndex {
 public:
  explicit NameIndex(std::vector<std::string> names);

  int64_t words() const { return words_; }
  // Sets bit i of `result`, which has words() words, to whether name i matches.
  void match(std::string_view pattern, std::span<uint64_t> result) const;

 private:
  std::vector<std::string> names_;
  int64_t words_;
  std::vector<uint64_t> holders_;  // (buckets, words)
};

}  // namespace visemic
