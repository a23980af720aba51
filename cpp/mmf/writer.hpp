#pragma once

#include <deque>
#include <future>
#include <optional>
#include <vector>

#include "hmm/model_set.hpp"
#include "mmf/reader.hpp"

namespace visemic::mmf {

// A model set and the names of its rows.
struct NamedSet {
  NamedSet(const ModelSet& models, std::vector<Definition> definitions, Style chosen_style);

  ModelSet set;
  Style style;
  std::vector<Definition> macros;  // with their names quoted
  std::array<std::vector<int32_t>, kLevels> macro_of_row;
  std::vector<int32_t> stream_of_pdf;
};

// The ~o macro. `kinds` is its closing text, such as "<USER><DIAGC>".
std::string format_options(const NamedSet& named, const std::optional<std::string>& set_id,
                           int nuisance_size, const std::string& kinds);

// The definitions of some macros, a piece at a time. Other threads format the next pieces while
// the caller writes this one, and their buffers are reused, so memory stays small and warm.
class Pieces {
 public:
  Pieces(const NamedSet& named, std::vector<int32_t> macros, int threads);
  // Empty at the end. The result lasts until the next call.
  std::string_view next();

 private:
  void start(std::string piece, std::launch policy);

  const NamedSet& named_;
  std::vector<int32_t> macros_;
  size_t started_ = 0, threads_;
  std::string current_;
  std::deque<std::future<std::string>> pending_;
};

}  // namespace visemic::mmf
