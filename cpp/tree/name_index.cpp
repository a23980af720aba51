#include "tree/name_index.hpp"

#include <algorithm>

#include "text/pattern.hpp"
#include "tree/bits.hpp"

namespace visemic {
namespace {

constexpr int kBucketBits = 11;

// Visits the hash of each three consecutive bytes, counting a zero byte beyond either end.
template <class Visit>
void for_each_trigram(std::string_view text, bool is_pattern, Visit&& visit) {
  uint32_t window = 0;
  int length = 1;
  for (size_t at = 0; at <= text.size(); ++at) {
    const unsigned char byte = at < text.size() ? text[at] : 0;
    window = (window << 8 | byte) & 0xffffff;
    length = is_pattern && (byte == '*' || byte == '?') ? 0 : length + 1;
    if (length >= 3) visit(window * 0x9e3779b1u >> (32 - kBucketBits));
  }
}

}  // namespace

NameIndex::NameIndex(std::vector<std::string> names)
    : names_(std::move(names)),
      words_(words_for(std::ssize(names_))),
      holders_(words_ << kBucketBits) {
  for (int64_t name = 0; name < std::ssize(names_); ++name) {
    for_each_trigram(names_[name], false, [&](uint32_t bucket) {
      holders_[bucket * words_ + name / kWordBits] |= uint64_t{1} << name % kWordBits;
    });
  }
}

void NameIndex::match(std::string_view pattern, std::span<uint64_t> result) const {
  std::ranges::fill(result, ~uint64_t{0});
  if (const int used = names_.size() % kWordBits) result.back() >>= kWordBits - used;
  for_each_trigram(pattern, true, [&](uint32_t bucket) {
    for (int64_t word = 0; word < words_; ++word) result[word] &= holders_[bucket * words_ + word];
  });
  for (int64_t word = 0; word < words_; ++word) {
    for_each_bit(result[word], [&](int bit) {
      if (!matches(pattern, names_[word * kWordBits + bit])) result[word] ^= uint64_t{1} << bit;
    });
  }
}

}  // namespace visemic
