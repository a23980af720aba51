#include "decode/ngram.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "support/interrupt.hpp"
#include "support/require.hpp"

namespace visemic {

void Ngram::add_order(std::span<const int32_t> words, std::span<const double> log_probabilities,
                      std::span<const double> backoffs) {
  const size_t count = log_probabilities.size(), order = order_ + 1;
  require(words.size() == count * order && backoffs.size() == count, "the columns differ in size");
  if (order == 1) vocabulary_ = static_cast<int32_t>(count);
  require(std::ranges::all_of(words, [&](int32_t word) { return word >= 0 && word < vocabulary_; }),
          "no such word");
  ++order_;
  grams_.resize(std::max<size_t>(grams_.size(), vocabulary_), {0, 0, kEmpty, false});
  reserve(grams_.size() + count);
  for (size_t row = 0; row < count; ++row) {
    if (row % 4096 == 0) check_interrupt();
    int32_t gram = kEmpty;
    for (const int32_t word : words.subspan(row * order, order)) gram = listed(gram, word);
    grams_[gram].log_probability = log_probabilities[row];
    grams_[gram].backoff = backoffs[row];
    grams_[gram].is_context |= backoffs[row] != 0;
  }
}

// Returns where a key is, or the empty place where it belongs.
size_t Ngram::place_of(uint64_t key) const {
  for (size_t place = key * 0x9E3779B97F4A7C15u >> 32;; ++place) {
    place &= longer_.size() - 1;
    if (longer_[place].key == key || longer_[place].gram == kEmpty) return place;
  }
}

void Ngram::reserve(size_t grams) {
  if (2 * grams < longer_.size()) return;
  for (const Slot slot : std::exchange(longer_, std::vector<Slot>(std::bit_ceil(2 * grams + 1)))) {
    if (slot.gram != kEmpty) longer_[place_of(slot.key)] = slot;
  }
}

// Returns an n-gram's number. One that is new has the probability that backing off gives it, since
// a pruned model may list an n-gram without its beginning or its end.
int32_t Ngram::listed(int32_t context, int32_t word) {
  if (context == kEmpty) return word;
  const uint64_t key = pair_key(context, word);
  if (const int32_t known = longer_[place_of(key)].gram; known != kEmpty) return known;
  const int32_t shorter = listed(grams_[context].shorter, word);
  grams_[context].is_context = true;
  grams_.push_back({grams_[context].backoff + grams_[shorter].log_probability, 0, shorter, false});
  reserve(grams_.size());
  return (longer_[place_of(key)] = {key, static_cast<int32_t>(grams_.size()) - 1}).gram;
}

Ngram::Step Ngram::follow(int32_t context, int32_t word) const {
  double backoff = 0;
  for (; context != kEmpty; context = grams_[context].shorter) {
    if (const int32_t gram = longer_[place_of(pair_key(context, word))].gram; gram != kEmpty)
      return {backoff + grams_[gram].log_probability, gram};
    backoff += grams_[context].backoff;
  }
  return {backoff + grams_[word].log_probability, word};
}

int32_t Ngram::context_of(int32_t gram) const {
  while (gram != kEmpty && !grams_[gram].is_context) gram = grams_[gram].shorter;
  return gram;
}

ExpandedLattice Ngram::expand(const Lattice& lattice, int32_t start) const {
  require(start >= kEmpty && std::max(start, std::ranges::max(lattice.words)) < vocabulary_,
          "no such word");
  struct Arc {
    int32_t context, source, original;
    double log_probability;
  };
  const auto enter = [&](int32_t context, int32_t word) -> Step {
    if (word < 0) return {0, context};
    return word == start ? Step{0, start} : follow(context, word);
  };
  ExpandedLattice result{{0}, {}, {}, {}, {}};
  std::vector<int32_t> contexts{context_of(enter(start, lattice.words[0]).gram)},
      first_copies{0, 1};
  std::vector<Arc> arriving;
  for (int32_t node = 1; node < std::ssize(lattice.words); ++node) {
    check_interrupt();
    arriving.clear();
    const bool is_last = node + 1 == std::ssize(lattice.words);
    for (int32_t arc = lattice.first_arcs[node]; arc < lattice.first_arcs[node + 1]; ++arc) {
      const int32_t source = lattice.sources[arc];
      for (int32_t copy = first_copies[source]; copy < first_copies[source + 1]; ++copy) {
        const auto [score, gram] = enter(contexts[copy], lattice.words[node]);
        arriving.push_back({is_last ? kEmpty : context_of(gram), copy, arc, score});
      }
    }
    if (result.arcs.size() + arriving.size() > INT32_MAX) throw std::bad_alloc();
    std::ranges::stable_sort(arriving, {}, &Arc::context);
    for (const Arc& arc : arriving) {
      if (result.nodes.back() != node || contexts.back() != arc.context)
        result.nodes.push_back(node), contexts.push_back(arc.context);
      result.arcs.push_back(arc.original);
      result.sources.push_back(arc.source);
      result.targets.push_back(static_cast<int32_t>(contexts.size()) - 1);
      result.log_probabilities.push_back(arc.log_probability);
    }
    first_copies.push_back(static_cast<int32_t>(contexts.size()));
  }
  return result;
}

}  // namespace visemic
