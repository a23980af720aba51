// Reading takes two passes. The first follows the structure and only notes where each vector's
// numbers lie. The second converts them on several threads, into arrays of exactly the right size.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "mmf/scanner.hpp"

namespace visemic::mmf {

// The index tables of visemic.hmm.model_set.ModelSet.
struct Tables {
  std::vector<int32_t> stream_widths, multi_space;
  std::array<std::vector<int64_t>, kNumberLevels> number_starts{{{0}, {0}, {0}, {0}, {0}}};
  std::vector<int32_t> gaussian_means, gaussian_variances, gaussian_inverses;
  std::vector<int64_t> pdf_starts{0};
  std::vector<int32_t> pdf_gaussians;
  std::vector<float> pdf_weights;
  std::vector<int32_t> state_pdfs, state_weights;
  std::vector<int64_t> model_starts{0};
  std::vector<int32_t> model_states, model_transitions;

  int64_t length(Level level, int32_t row) const {
    return number_starts[level][row + 1] - number_starts[level][row];
  }
};

struct Definition {
  Level level;
  std::string name;
  int32_t row;
};

// A word among the global options that can only be a parameter kind.
struct KindWord {
  std::string word;
  const char* place;
};

// The numbers of one row, not yet converted.
struct Run {
  const char* begin;
  int32_t row;
  Level level;
  bool binary;
  bool may_be_zero = false;
};

struct File {
  std::string_view bytes;
  std::vector<Run> runs;
  std::endian order = std::endian::big;
};

// Reads the transform macro or <INPUTXFORM> at an offset in the file, and returns where it ends.
using TransformReader = std::function<int64_t(int64_t)>;

class Reader {
 public:
  // Reads a file's structure and returns its macros. Macros of earlier files may be used. A model
  // without ~h is called `default_name`. The bytes must outlive the reader.
  std::vector<Definition> read(std::string_view bytes, const std::string& default_name,
                               const TransformReader& read_transform);

  Tables tables;
  std::vector<File> files;
  std::vector<KindWord> kinds;
  std::optional<std::string> set_id, parent_transform;
  int nuisance_size = 0;
  bool full_covariance = false, hts_dialect = false;

 private:
  Definition definition();
  int32_t body(Level level);
  int32_t part(Level level);
  int32_t reference(Level level);
  void options();
  void transform();
  void set_streams(std::vector<int32_t> widths, std::vector<int32_t> flags, const char* place);
  std::vector<int32_t> stream_values(int lowest, int highest, const char* meaning);
  int32_t numbers(Level level);
  int32_t gaussian();
  int mixture_count();
  int32_t pdf(int count);
  void components(std::span<int32_t> gaussians, std::span<float> weights);
  void tied_components(std::span<int32_t> gaussians, std::span<float> weights);
  void check_width(int32_t pdf, int stream, const char* place) const;
  int32_t state();
  int32_t model();
  int streams() const;
  void require_token(Token token) const;

  Scanner in_;
  std::vector<int32_t> early_flags_;  // an <MSDINFO> that waits for its <STREAMINFO>
  const TransformReader* read_transform_ = nullptr;
  std::array<std::unordered_map<std::string, int32_t>, kModel> macros_;
  std::vector<int> mixture_counts_;
  int64_t component_allowance_ = 1 << 20;
};

// The second pass: fills one array for each level of numbers, and checks the values.
void convert_numbers(const Reader& reader, std::array<float*, kNumberLevels> arrays, int threads);

}  // namespace visemic::mmf
