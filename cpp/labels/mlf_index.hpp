// Finding the entries of a large MLF by a file's name.
#pragma once

#include <vector>

#include "labels/text.hpp"
#include "text/spellings.hpp"

namespace visemic::labels {

// Files entries under the last part of their pattern. It borrows the patterns.
class EntriesByName {
 public:
  explicit EntriesByName(std::span<const MlfEntry> entries);

  // The entries whose pattern ends in the same file name as `path` does, in order.
  std::vector<int64_t> named_like(std::string_view path) const;

  // The entries that are not filed, since wildcards or escapes stand in their file name.
  std::vector<int64_t> others;

 private:
  Spellings names_;
  std::vector<int64_t> first_of_name_, next_of_entry_;  // linked lists that end in -1
};

}  // namespace visemic::labels
