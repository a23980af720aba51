#include "mmf/writer.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "mmf/printer.hpp"
#include "support/require.hpp"
#include "text/quoting.hpp"

namespace visemic::mmf {
namespace {

constexpr float kDeadWeight = 1e-5f;
constexpr int64_t kBytesPerPiece = 1 << 20, kBytesPerPrintedNumber = 14;

const Ragged<float>& numbers_of(const ModelSet& set, Level level) {
  constexpr Ragged<float> ModelSet::* kTables[] = {&ModelSet::means, &ModelSet::variances,
                                                   &ModelSet::inverses, &ModelSet::stream_weights,
                                                   &ModelSet::transitions};
  return set.*kTables[level];
}

int64_t row_count(const ModelSet& set, Level level) {
  if (level < kNumberLevels) return numbers_of(set, level).size();
  const int64_t counts[] = {std::ssize(set.gaussian_means), set.pdf_gaussians.size(),
                            std::ssize(set.state_weights), set.model_states.size()};
  return counts[level - kGaussian];
}

class Formatter {
 public:
  Formatter(const NamedSet& named, TokenPrinter& out) : named_(named), set_(named.set), out_(out) {}

  void definition(const Definition& macro) {
    try {
      header(macro);
      if (macro.level == kPdf)
        out_.integer_line(Token::stream, named_.stream_of_pdf[macro.row] + 1);
      body(macro.level, macro.row);
    } catch (const std::domain_error& error) {
      throw located(macro, error);
    } catch (const Fault& fault) {
      throw located(macro, fault);
    }
  }

 private:
  static Fault located(const Definition& macro, const std::exception& error) {
    return {kBadValues, std::string("in ~") + kMacroLetters[macro.level] + " " + macro.name + ", " +
                            error.what()};
  }

  void header(const Definition& macro) {
    const char start[] = {'~', kMacroLetters[macro.level], ' '};
    out_.text({start, 3});
    out_.text(macro.name);
    out_.end_line();
  }

  void part(Level level, int32_t row) {
    const int32_t macro = named_.macro_of_row[level][row];
    macro == kNone ? body(level, row) : header(named_.macros[macro]);
  }

  void body(Level level, int32_t row) {
    switch (level) {
      case kInverse:
      case kTransitions:
        return matrix(level, numbers_of(set_, level)[row]);
      case kGaussian:
        return gaussian(row);
      case kPdf:
        return pdf(row);
      case kState:
        return state(row);
      case kModel:
        return model(row);
      default:
        return vector(level, numbers_of(set_, level)[row]);
    }
  }

  void vector(Level level, std::span<const float> values) {
    out_.integer_line(kNumberKeywords[level], std::ssize(values));
    out_.numbers_line(values);
  }

  void matrix(Level level, std::span<const float> values) {
    const auto size = static_cast<int64_t>(std::sqrt(values.size()));
    out_.integer_line(kNumberKeywords[level], size);
    for (int64_t i = 0; i < size; ++i) {
      const auto row = values.subspan(i * size, size);
      out_.numbers_line(level == kInverse ? row.subspan(i) : normalised(row));
    }
  }

  std::span<const float> normalised(std::span<const float> row) {
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    scratch_.assign(row.begin(), row.end());
    if (total > 0) {
      for (float& value : scratch_) value = static_cast<float>(value / total);
    }
    return scratch_;
  }

  void gaussian(int32_t row) {
    part(kMean, set_.gaussian_means[row]);
    const int32_t variance = set_.gaussian_variances[row];
    variance == kNone ? part(kInverse, set_.gaussian_inverses[row]) : part(kVariance, variance);
    out_.keyword(Token::gconst);
    out_.number_line(static_cast<float>(gconst(set_, row)));
  }

  void pdf(int32_t row) {
    const auto gaussians = set_.pdf_gaussians[row];
    const auto weights = set_.pdf_weights[row];
    const int64_t count = std::ssize(gaussians);
    if (named_.style.hts && count > 1) out_.integer_line(Token::num_mixes, count, 4);
    bool any = false;
    for (int64_t i = 0; i < count; ++i) {
      // HTS keeps components of no weight, which a multi-space stream needs for their sizes.
      if (gaussians[i] == kNone || (!named_.style.hts && weights[i] <= kDeadWeight)) continue;
      any = true;
      if (count > 1) {
        out_.keyword(Token::mixture);
        out_.integer(i + 1);
        out_.number_line(weights[i]);
      }
      part(kGaussian, gaussians[i]);
    }
    if (!any) throw Fault(kBadValues, "a mixture has no components left");
  }

  void mixture_counts(int32_t state) {
    const auto pdfs = set_.state_pdfs.subspan(int64_t{state} * set_.streams(), set_.streams());
    const auto count = [&](int32_t pdf) { return std::ssize(set_.pdf_gaussians[pdf]); };
    if (std::ranges::all_of(pdfs, [&](int32_t pdf) { return count(pdf) == 1; })) return;
    out_.keyword(Token::num_mixes);
    for (const int32_t pdf : pdfs) out_.integer(count(pdf));
    out_.end_line();
  }

  void stream_weights(int32_t row) {
    if (row == kNone) {
      scratch_.assign(set_.streams(), 1);
      if (!named_.style.hts && set_.streams() > 1) vector(kWeights, scratch_);
    } else if (!named_.style.hts || named_.macro_of_row[kWeights][row] != kNone ||
               std::ranges::count(set_.stream_weights[row], 1.0f) < set_.streams()) {
      part(kWeights, row);
    }
  }

  void state(int32_t row) {
    if (!named_.style.hts) mixture_counts(row);
    stream_weights(set_.state_weights[row]);
    for (int stream = 0; stream < set_.streams(); ++stream) {
      if (set_.streams() > 1) out_.integer_line(Token::stream, stream + 1);
      part(kPdf, set_.pdf(row, stream));
    }
  }

  void model(int32_t row) {
    const auto states = set_.model_states[row];
    out_.keyword(Token::begin_hmm);
    out_.end_line();
    out_.integer_line(Token::num_states, std::ssize(states) + 2);
    for (int64_t i = 0; i < std::ssize(states); ++i) {
      out_.integer_line(Token::state, i + 2);
      part(kState, states[i]);
    }
    part(kTransitions, set_.model_transitions[row]);
    out_.keyword(Token::end_hmm);
    out_.end_line();
  }

  const NamedSet& named_;
  const ModelSet& set_;
  TokenPrinter& out_;
  std::vector<float> scratch_;
};

// Roughly how many numbers a definition holds, without looking at its Gaussians.
int64_t weight_of(const NamedSet& named, Level level, int32_t row) {
  const ModelSet& set = named.set;
  const auto inner = [&](Level part, int32_t index) {
    return named.macro_of_row[part][index] == kNone ? weight_of(named, part, index) : 0;
  };
  int64_t total = 16;
  if (level == kModel) {
    for (const int32_t state : set.model_states[row]) total += inner(kState, state);
  } else if (level == kState) {
    for (int stream = 0; stream < set.streams(); ++stream)
      total += inner(kPdf, set.pdf(row, stream));
  } else {
    const int64_t gaussians = level == kPdf ? std::ssize(set.pdf_gaussians[row]) : 1;
    const int64_t width = set.stream_widths[level == kPdf ? named.stream_of_pdf[row] : 0];
    total += gaussians * width * (set.inverses.size() ? width / 2 + 2 : 2);
  }
  return total;
}

// For a pdf that no state uses: the first stream as wide as its widest Gaussian.
int32_t fitting_stream(const ModelSet& set, int32_t pdf) {
  int64_t width = 0;
  for (const int32_t gaussian : set.pdf_gaussians[pdf]) {
    if (gaussian != kNone)
      width = std::max<int64_t>(width, std::ssize(set.means[set.gaussian_means[gaussian]]));
  }
  const auto found = std::ranges::find(set.stream_widths, width);
  return found == set.stream_widths.end() ? 0
                                          : static_cast<int32_t>(found - set.stream_widths.begin());
}

}  // namespace

NamedSet::NamedSet(const ModelSet& models, std::vector<Definition> definitions, Style chosen_style)
    : set(models),
      style(chosen_style),
      macros(std::move(definitions)),
      stream_of_pdf(set.pdf_gaussians.size()) {
  for (int level = 0; level < kLevels; ++level) {
    macro_of_row[level].assign(row_count(set, static_cast<Level>(level)), kNone);
  }
  for (int32_t index = 0; Definition& macro : macros) {
    require(macro.level < kLevels && macro.row >= 0 && macro.row < row_count(set, macro.level),
            "a macro names a row that does not exist");
    macro_of_row[macro.level][macro.row] = index++;
    macro.name = as_field(macro.name, true, style.octal);
    if (macro.level == kPdf) stream_of_pdf[macro.row] = fitting_stream(set, macro.row);
  }
  for (int64_t state = 0; state < std::ssize(set.state_weights); ++state) {
    for (int stream = 0; stream < set.streams(); ++stream)
      stream_of_pdf[set.pdf(state, stream)] = stream;
  }
}

std::string format_options(const NamedSet& named, const std::optional<std::string>& set_id,
                           int nuisance_size, const std::string& kinds) {
  std::string buffer;
  TokenPrinter out(buffer, named.style);
  const auto per_stream = [&](Token token, std::span<const int32_t> values) {
    out.keyword(token);
    out.integer(std::ssize(values));
    for (const int32_t value : values) out.integer(value);
    out.end_line();
  };
  const ModelSet& set = named.set;
  out.text("~o\n");
  if (set_id) {
    const std::string name = as_field(*set_id, true, named.style.octal);
    const bool bare = name.size() > 2 && name.find_first_of(" \\'") == std::string::npos;
    out.keyword(Token::hmm_set_id);
    out.text(" " + (bare ? *set_id : name) + "\n");
  }
  per_stream(Token::stream_info, set.stream_widths);
  if (std::ranges::max(set.multi_space) > 0) per_stream(Token::msd_info, set.multi_space);
  out.keyword(Token::vec_size);
  out.integer(std::accumulate(set.stream_widths.begin(), set.stream_widths.end(), int64_t{0}));
  if (nuisance_size > 0) {
    out.keyword(Token::proj_size);
    out.integer(nuisance_size);
  }
  out.keyword(Token::null_d);
  out.text(kinds);
  out.end_line();
  return buffer.substr(0, out.size());
}

Pieces::Pieces(const NamedSet& named, std::vector<int32_t> macros, int threads)
    : named_(named), macros_(std::move(macros)), threads_(threads) {
  for (const int32_t macro : macros_)
    require(macro >= 0 && macro < std::ssize(named.macros), "no such macro");
  start({}, std::launch::deferred);
}

void Pieces::start(std::string piece, std::launch policy) {
  const size_t first = started_;
  const int64_t numbers = kBytesPerPiece / (named_.style.binary ? 4 : kBytesPerPrintedNumber);
  for (int64_t weight = 0; started_ < macros_.size() && weight < numbers; ++started_) {
    const Definition& macro = named_.macros[macros_[started_]];
    weight += weight_of(named_, macro.level, macro.row);
  }
  const auto format = [this, first, last = started_](std::string result) {
    result.clear();  // its memory is used again
    {
      TokenPrinter out(result, named_.style);
      Formatter formatter(named_, out);
      for (size_t i = first; i < last; ++i) formatter.definition(named_.macros[macros_[i]]);
    }
    return result;
  };
  pending_.push_back(std::async(policy, format, std::move(piece)));
}

std::string_view Pieces::next() {
  while (started_ < macros_.size() && pending_.size() <= threads_) {
    start(std::exchange(current_, {}), threads_ > 1 ? std::launch::async : std::launch::deferred);
  }
  if (pending_.empty()) return {};
  auto piece = std::move(pending_.front());
  pending_.pop_front();
  current_ = piece.get();
  return current_;
}

}  // namespace visemic::mmf
