#include "labels/mlf_index.hpp"

#include <algorithm>
#include <utility>

namespace visemic::labels {
namespace {

std::string_view last_part(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

EntriesByName::EntriesByName(std::span<const MlfEntry> entries) : next_of_entry_(entries.size()) {
  for (int64_t index = std::ssize(entries); index-- > 0;) {
    const auto name = last_part(entries[index].pattern);
    if (std::ranges::any_of(name, [](char c) { return c == '*' || c == '?' || c == '\\'; })) {
      others.push_back(index);
      continue;
    }
    const int32_t id = names_.id(name);
    first_of_name_.resize(names_.all.size(), -1);
    next_of_entry_[index] = std::exchange(first_of_name_[id], index);
  }
}

std::vector<int64_t> EntriesByName::named_like(std::string_view path) const {
  std::vector<int64_t> found;
  const int32_t id = names_.find(last_part(path));
  for (int64_t index = id < 0 ? -1 : first_of_name_[id]; index >= 0;
       index = next_of_entry_[index]) {
    found.push_back(index);
  }
  return found;
}

}  // namespace visemic::labels
