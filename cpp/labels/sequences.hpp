// Loops over many sequences of name indices.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "support/ragged.hpp"

namespace visemic::labels {

using Sequences = Ragged<const int32_t>;

constexpr int32_t kNoName = -1;
constexpr int32_t kTransparent = -2;

// Whether every value is at least `least` and below `limit`.
bool all_within(std::span<const int32_t> values, int32_t least, int64_t limit);

// Returns where each chosen row would start, were they laid end to end, and then their total
// length.
std::vector<int64_t> starts_of_rows(Sequences rows, std::span<const int32_t> chosen);
void copy_rows(Sequences rows, std::span<const int32_t> chosen, std::span<int32_t> out);

// Copies `values`, with `value` put before each of some places, which must not fall.
void insert(std::span<const int32_t> values, std::span<const int64_t> before, int32_t value,
            std::span<int32_t> out);

// For each name: the context that it gives to the label after it and to the label before it
// (a name, kNoName or kTransparent), and whether it takes contexts itself.
struct ContextRules {
  std::span<const int32_t> gives_left, gives_right, takes;
  int32_t first_left, last_right;  // the contexts beyond the ends
  bool bare_ends;                  // whether the first and last label stay as they are
};

// Writes each label's number to `out`, and returns the (left, centre, right) that each number
// stands for, in order of first appearance.
std::vector<int32_t> number_contexts(Sequences sequences, const ContextRules& rules,
                                     std::span<int32_t> out);

// The cheapest edit of each reference into its hypothesis.
struct Alignments {
  std::vector<int64_t> counts;  // for each pair: hits, deletions, substitutions, insertions
  std::vector<int32_t> steps;   // (reference name, hypothesis name), either perhaps kNoName
};

// Costs and ties follow HResults, with or without its NIST option. Time and memory for one pair
// grow with the product of the two lengths.
Alignments align(Sequences references, Sequences hypotheses, bool nist, bool keep_steps,
                 int threads);

}  // namespace visemic::labels
