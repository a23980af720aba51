// Expanding a network of words into a network of models.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "decode/search_graph.hpp"
#include "hmm/range.hpp"

namespace visemic {

// The context at the edge of an utterance, or of a word if contexts do not cross words.
constexpr int32_t kBoundary = 0;

// A pronunciation as models. Only those at its edges can depend on other words.
struct Entry {
  std::vector<int32_t> contexts;  // the phones that neighbours see, if contexts cross words
  // The models before the first of `contexts` (all of them, if there is none), between the first
  // and the last, and after the last.
  std::vector<int32_t> before, inside, after;
  double score;  // added to each path through it
};

struct Vocabulary {
  std::vector<Entry> entries;
  bool crosses_words = false;
  // For each phone, whether a word of that phone alone ends at the same nodes after any neighbour.
  std::vector<bool> shares_ends;
  std::function<int32_t(int32_t left, int32_t phone, int32_t right)> model_of;
};

// Paths run from `start` to the last node, which is a null one.
struct WordGraph {
  static constexpr Range kNull{kNone, kNone};
  struct Arc {
    int32_t target;
    double score;
  };
  std::vector<Range> pronunciations;  // for each node, its entries
  std::vector<std::vector<Arc>> arcs;
  int32_t start = 0;
};

// Where contexts cross words, a word is entered at a different node for each pair of phones that
// can meet there, and its first and last models are repeated for each context they can have.
GraphPlan expand(const WordGraph& words, const Vocabulary& vocabulary);

}  // namespace visemic
