#include "labels/sequences.hpp"

#include <algorithm>
#include <array>

#include "support/interrupt.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"

namespace visemic::labels {
namespace {

using Triple = std::array<int32_t, 3>;

class Triples {
 public:
  std::vector<int32_t> all;

  // A phone set is small enough for a table of every triple, which saves hashing.
  explicit Triples(size_t names)
      : side_(names + 1), direct_(side_ <= kLargestSide ? side_ * side_ * side_ : 0, -1) {}

  int32_t id(const Triple& t) {
    int32_t& id =
        direct_.empty() ? hashed(t) : direct_[(t[1] * side_ + t[0] + 1) * side_ + t[2] + 1];
    if (id < 0) {
      id = static_cast<int32_t>(all.size() / 3);
      all.insert(all.end(), t.begin(), t.end());
    }
    return id;
  }

 private:
  static constexpr size_t kLargestSide = 128;

  int32_t& hashed(const Triple& triple) {
    if (all.size() >= slots_.size()) grow();
    Slot& slot = slot_of(triple);
    slot.triple = triple;
    return slot.id;
  }

  struct Slot {
    Triple triple{};
    int32_t id = -1;
  };

  Slot& slot_of(const Triple& t) {
    const uint64_t hash = t[0] * 0x9E3779B97F4A7C15u + t[1] * 0xC2B2AE3D27D4EB4Fu +
                          t[2] * uint64_t{0x165667B19E3779F9u};
    for (size_t place = hash >> 32;; ++place) {
      Slot& slot = slots_[place & (slots_.size() - 1)];
      const Triple& s = slot.triple;
      if (slot.id < 0 || (s[0] == t[0] && s[1] == t[1] && s[2] == t[2])) return slot;
    }
  }

  void grow() {
    const auto old = std::move(slots_);
    slots_.assign(std::max<size_t>(1024, 2 * old.size()), {});
    for (const Slot& slot : old) {
      if (slot.id >= 0) slot_of(slot.triple) = slot;
    }
  }

  size_t side_;
  std::vector<int32_t> direct_;
  std::vector<Slot> slots_;
};

enum Move : uint8_t { kDiagonal, kDeletion, kInsertion };
enum Count { kHits, kDeletions, kSubstitutions, kInsertions };

template <bool kNist>
void fill_moves(std::span<const int32_t> reference, std::span<const int32_t> hypothesis,
                std::vector<int32_t>& costs, std::vector<uint8_t>& moves) {
  constexpr int32_t kSubstitution = kNist ? 4 : 10, kGap = kNist ? 3 : 7;
  constexpr size_t kLongRow = 500;
  const size_t width = hypothesis.size() + 1;
  costs.resize(width);
  moves.assign((reference.size() + 1) * width, kInsertion);
  for (size_t j = 0; j < width; ++j) costs[j] = static_cast<int32_t>(j) * kGap;
  uint8_t* row = moves.data();
  for (const int32_t name : reference) {
    row += width;
    if (width > kLongRow) check_interrupt();
    row[0] = kDeletion;
    int32_t corner = costs[0], left = costs[0] += kGap;
    int32_t* const above = costs.data();
    for (size_t j = 1; j < width; ++j) {
      const int32_t diagonal = corner + (name == hypothesis[j - 1] ? 0 : kSubstitution);
      corner = above[j];
      const int32_t deletion = corner + kGap;
      above[j] = left = std::min(std::min(diagonal, deletion), left + kGap);
      const bool not_diagonal = diagonal != left, not_deletion = deletion != left;
      row[j] = kNist ? (not_deletion ? 2 * not_diagonal : 1)
                     : not_diagonal + (not_diagonal & not_deletion);
    }
  }
}

void trace_back(std::span<const int32_t> reference, std::span<const int32_t> hypothesis,
                const std::vector<uint8_t>& moves, int64_t* counts, std::vector<int32_t>* steps) {
  const size_t first_step = steps ? steps->size() : 0;
  for (size_t i = reference.size(), j = hypothesis.size(); i || j;) {
    const uint8_t move = moves[i * (hypothesis.size() + 1) + j];
    const int32_t said = move == kInsertion ? kNoName : reference[--i];
    const int32_t heard = move == kDeletion ? kNoName : hypothesis[--j];
    const Count gap = move == kDeletion ? kDeletions : kInsertions;
    ++counts[move != kDiagonal ? gap : said == heard ? kHits : kSubstitutions];
    if (steps) steps->insert(steps->end(), {heard, said});
  }
  if (steps) std::reverse(steps->begin() + first_step, steps->end());
}

}  // namespace

bool all_within(std::span<const int32_t> values, int32_t least, int64_t limit) {
  int32_t low = least, high = -1;
  for (const int32_t value : values) low = std::min(low, value), high = std::max(high, value);
  return low == least && high < limit;
}

std::vector<int64_t> starts_of_rows(Sequences rows, std::span<const int32_t> chosen) {
  require(all_within(chosen, 0, rows.size()), "there is no such row");
  std::vector<int64_t> starts{0};
  starts.reserve(chosen.size() + 1);
  for (const int32_t row : chosen) starts.push_back(starts.back() + std::ssize(rows[row]));
  return starts;
}

void copy_rows(Sequences rows, std::span<const int32_t> chosen, std::span<int32_t> out) {
  auto place = out.begin();
  for (const int32_t row : chosen) place = std::ranges::copy(rows[row], place).out;
}

void insert(std::span<const int32_t> values, std::span<const int64_t> before, int32_t value,
            std::span<int32_t> out) {
  auto place = out.begin();
  int64_t done = 0;
  for (const int64_t next : before) {
    require(next >= done && next <= std::ssize(values), "the places must rise, within the values");
    place = std::copy(values.begin() + done, values.begin() + next, place);
    *place++ = value;
    done = next;
  }
  std::ranges::copy(values.subspan(done), place);
}

std::vector<int32_t> number_contexts(Sequences sequences, const ContextRules& rules,
                                     std::span<int32_t> out) {
  Triples triples(rules.takes.size());
  for (int64_t s = 0; s < sequences.size(); ++s) {
    const auto names = sequences[s];
    const auto result = out.subspan(sequences.starts[s], names.size());
    const int64_t last = std::ssize(names) - 1;
    // `result` first holds each label's right context.
    for (int64_t i = last, right = kNoName; i >= 0; --i) {
      result[i] = i == last && i > 0 ? rules.last_right : static_cast<int32_t>(right);
      if (rules.gives_right[names[i]] != kTransparent) right = rules.gives_right[names[i]];
    }
    int32_t left = kNoName;
    for (int64_t i = 0; i <= last; ++i) {
      const int32_t name = names[i];
      const bool bare = !rules.takes[name] || (rules.bare_ends && (i == 0 || i == last));
      result[i] = triples.id(bare ? Triple{kNoName, name, kNoName}
                                  : Triple{i ? left : rules.first_left, name, result[i]});
      if (rules.gives_left[name] != kTransparent) left = rules.gives_left[name];
    }
  }
  return std::move(triples.all);
}

Alignments align(Sequences references, Sequences hypotheses, bool nist, bool keep_steps,
                 int threads) {
  constexpr int64_t kGrain = 256;
  Alignments result{std::vector<int64_t>(4 * references.size()), {}};
  std::vector<std::vector<int32_t>> steps(references.size() / kGrain + 1);
  parallel_ranges(references.size(), kGrain, threads, [&](int64_t first, int64_t last) {
    std::vector<int32_t> costs;
    std::vector<uint8_t> moves;
    for (int64_t pair = first; pair < last; ++pair) {
      const auto reference = references[pair], hypothesis = hypotheses[pair];
      if (!keep_steps && std::ranges::equal(reference, hypothesis)) {
        result.counts[4 * pair + kHits] = std::ssize(reference);
        continue;
      }
      (nist ? fill_moves<true> : fill_moves<false>)(reference, hypothesis, costs, moves);
      trace_back(reference, hypothesis, moves, &result.counts[4 * pair],
                 keep_steps ? &steps[first / kGrain] : nullptr);
    }
  });
  for (const auto& part : steps) result.steps.insert(result.steps.end(), part.begin(), part.end());
  return result;
}

}  // namespace visemic::labels
