// Pronouncing dictionaries, whose lines are WORD [[OUTPUT]] [probability] phone...
#pragma once

#include "labels/columns.hpp"

namespace visemic::labels {

struct BadEntry {
  int32_t row;
  const char* kind;
  std::string token;
};

// A row for each line that is neither blank nor skipped.
struct Entries {
  Texts texts;                          // words and output symbols, unquoted
  std::vector<int32_t> words, outputs;  // into `texts`; -1 where there is no output symbol
  std::vector<double> probabilities;
  std::vector<int32_t> lines;               // from 1
  std::vector<std::string_view> spellings;  // of the phones, with their quotes
  std::vector<int32_t> phones;
  std::vector<int64_t> phone_starts{0};
  std::vector<BadEntry> faults;  // these rows are cut short
};

struct DictionaryRules {
  bool raw;  // whether quotes and backslashes are ordinary
  int64_t header_lines;
  std::vector<std::string> comment_marks;
};

Entries read_entries(std::string_view text, const DictionaryRules& rules);

}  // namespace visemic::labels
