// A back-off n-gram language model, and the expansion of a lattice by its contexts.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "decode/lattice.hpp"

namespace visemic {

// A node is copied for each context in which it can be reached.
struct ExpandedLattice {
  std::vector<int32_t> nodes, arcs;  // of which each is a copy
  std::vector<int32_t> sources, targets;
  std::vector<double> log_probabilities;
};

class Ngram {
 public:
  // Adds n-grams of the next order, each a row of `words`. The unigrams are words 0, 1, 2...
  void add_order(std::span<const int32_t> words, std::span<const double> log_probabilities,
                 std::span<const double> backoffs);

  // `start` is the word that begins every sentence, at no cost, or -1.
  ExpandedLattice expand(const Lattice& lattice, int32_t start) const;

 private:
  static constexpr int32_t kEmpty = -1;
  struct Gram {
    double log_probability, backoff;
    int32_t shorter;  // the longest listed n-gram that ends this one
    bool is_context;  // whether it changes the probability of any next word
  };
  struct Step {
    double log_probability;
    int32_t gram;
  };

  // A place in an open-addressed table, which is several times faster here than unordered_map.
  struct Slot {
    uint64_t key = 0;
    int32_t gram = kEmpty;
  };

  size_t place_of(uint64_t key) const;
  void reserve(size_t grams);
  Step follow(int32_t context, int32_t word) const;
  int32_t listed(int32_t context, int32_t word);
  int32_t context_of(int32_t gram) const;

  std::vector<Gram> grams_;
  std::vector<Slot> longer_;  // by context and word
  int32_t vocabulary_ = 0;
  int order_ = 0;
};

}  // namespace visemic
