#include "mmf/reader.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "hmm/model_set.hpp"

namespace visemic::mmf {
namespace {

// Dead components take no room in a file, so their number needs a limit of its own.
constexpr int64_t kComponentsPerByte = 4;

constexpr std::string_view kTransformLetters = "abfgjrxy";

bool is_floor(const std::string& name) { return name.starts_with("varFloor"); }

template <class T>
int32_t last_row(const std::vector<T>& values) {
  return static_cast<int32_t>(values.size()) - 1;
}

std::string text(int64_t number) { return std::to_string(number); }

}  // namespace

std::vector<Definition> Reader::read(std::string_view bytes, const std::string& default_name,
                                     const TransformReader& read_transform) {
  read_transform_ = &read_transform;
  files.push_back({bytes, {}});
  files.back().runs.reserve(bytes.size() / 128);
  component_allowance_ += kComponentsPerByte * std::ssize(bytes);
  std::vector<Definition> found;
  for (in_.open(bytes); in_.token() != Token::end_of_file;) {
    if (in_.at_macro('o')) {
      in_.next();
      options();
    } else if (in_.token() == Token::macro &&
               kTransformLetters.find(in_.letter()) != std::string_view::npos) {
      transform();
      in_.next();
    } else if (in_.token() == Token::begin_hmm) {
      if (!found.empty() && found.back().level == kModel) in_.expected("~h and the model's name");
      found.push_back({kModel, default_name, model()});
    } else {
      found.push_back(definition());
    }
  }
  hts_dialect |= in_.hts_codes();
  files.back().order = in_.order();
  return found;
}

void Reader::transform() {
  const int64_t start = in_.place() - files.back().bytes.data();
  in_.skip((*read_transform_)(start)-start);
}

Definition Reader::definition() {
  if (in_.token() != Token::macro) in_.expected("a macro such as ~o or ~h");
  const size_t index = kMacroLetters.find(in_.letter());
  if (index == std::string_view::npos) in_.fail(kBadMacroType, "there is no such type of macro");
  Definition macro{static_cast<Level>(index), in_.name(), kNone};
  if (macro.level != kModel && macros_[index].contains(macro.name)) {
    in_.fail(kDuplicateMacro, "this macro is already defined");
  }
  in_.next();
  macro.row = body(macro.level);
  if (macro.level != kModel) macros_[index][macro.name] = macro.row;
  if (macro.level == kVariance) files.back().runs.back().may_be_zero = is_floor(macro.name);
  return macro;
}

int32_t Reader::body(Level level) {
  switch (level) {
    case kGaussian:
      return gaussian();
    case kPdf:
      hts_dialect = true;
      if (in_.token() == Token::stream) {
        in_.integer(1, streams(), "the stream's number");
        in_.next();
      }
      return pdf(mixture_count());
    case kState:
      return state();
    case kModel:
      return model();
    default:
      return numbers(level);
  }
}

int32_t Reader::part(Level level) {
  return in_.at_macro(kMacroLetters[level]) ? reference(level) : body(level);
}

int32_t Reader::reference(Level level) {
  const auto found = macros_[level].find(in_.name());
  if (found == macros_[level].end()) in_.fail(kUnknownMacro, "this macro has not been defined");
  if (level == kVariance && is_floor(found->first)) {
    in_.fail(kBadValues, "a variance floor cannot be a Gaussian's variance");
  }
  in_.next();
  return found->second;
}

int32_t Reader::numbers(Level level) {
  require_token(kNumberKeywords[level]);
  const int lowest = level == kTransitions ? 3 : level == kWeights;
  const int64_t size = in_.integer(lowest, kMaxSize, "the size");
  const int64_t stored = level == kInverse || level == kTransitions ? size * size : size;
  const char* const begin = in_.skip_numbers(level == kInverse ? (stored + size) / 2 : stored);
  auto& starts = tables.number_starts[level];
  const int32_t row = last_row(starts);
  files.back().runs.push_back({begin, row, level, in_.binary()});
  starts.push_back(starts.back() + stored);
  in_.next();
  return row;
}

int32_t Reader::gaussian() {
  const int32_t mean = part(kMean);
  const int64_t width = tables.length(kMean, mean);
  const char* const place = in_.place();
  const bool full = in_.token() == Token::inv_covar || in_.at_macro('i');
  const Level level = full ? kInverse : kVariance;
  const int32_t covariance = part(level);
  if (tables.length(level, covariance) != (full ? width * width : width)) {
    throw Fault(kIncomplete, "the covariance does not have its mean's size, " + text(width), place);
  }
  if (in_.token() == Token::gconst) {
    in_.number();  // always recomputed, so that a stale one does no harm
    in_.next();
  }
  tables.gaussian_means.push_back(mean);
  tables.gaussian_variances.push_back(full ? kNone : covariance);
  tables.gaussian_inverses.push_back(full ? covariance : kNone);
  return last_row(tables.gaussian_means);
}

// HTS's <NUMMIXES>, which belongs to one stream.
int Reader::mixture_count() {
  if (in_.token() != Token::num_mixes) return 1;
  hts_dialect = true;
  const int count = in_.integer(1, kMaxSize, "the number of components", in_.hts_codes() ? 4 : 2);
  in_.next();
  return count;
}

int32_t Reader::pdf(int count) {
  const char* const place = in_.place();
  if ((component_allowance_ -= count) < 0) {
    in_.fail(kBadFormat, "the file declares far more components than it defines");
  }
  const size_t first = tables.pdf_gaussians.size();
  tables.pdf_gaussians.resize(first + count, kNone);
  tables.pdf_weights.resize(first + count, 0);
  tables.pdf_starts.push_back(std::ssize(tables.pdf_gaussians));
  const auto gaussians = std::span(tables.pdf_gaussians).subspan(first);
  const auto weights = std::span(tables.pdf_weights).subspan(first);
  in_.token() == Token::tmix ? tied_components(gaussians, weights) : components(gaussians, weights);
  if (std::ranges::min(weights) < 0) throw Fault(kBadValues, "a mixture weight is negative", place);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (std::abs(total - 1) > 0.01) {
    throw Fault(kBadValues, "the mixture weights add up to " + std::to_string(total) + ", not 1",
                place);
  }
  return last_row(tables.pdf_starts) - 1;
}

void Reader::components(std::span<int32_t> gaussians, std::span<float> weights) {
  if (in_.token() != Token::mixture) {
    weights[0] = 1;
    gaussians[0] = part(kGaussian);
  }
  while (in_.token() == Token::mixture) {
    const int count = static_cast<int>(weights.size());
    const int index = in_.integer(1, count, "the component's number (see <NUMMIXES>)") - 1;
    if (gaussians[index] != kNone) in_.fail(kBadFormat, "a component is repeated");
    weights[index] = in_.number();
    in_.next();
    gaussians[index] = part(kGaussian);
  }
}

// <TMIX> "name" and weights stand for the components ~m "name1", ~m "name2" and so on.
void Reader::tied_components(std::span<int32_t> gaussians, std::span<float> weights) {
  const std::string stem = in_.name();
  for (int index = 0, repeats = 0; index < std::ssize(weights); ++index, --repeats) {
    if (repeats > 0) {
      weights[index] = weights[index - 1];
    } else {
      repeats = in_.repeated_weight(weights[index], static_cast<int>(weights.size()) - index);
    }
    const std::string name = stem + text(index + 1);
    const auto found = macros_[kGaussian].find(name);
    if (found == macros_[kGaussian].end())
      in_.fail(kUnknownMacro, "~m " + name + " has not been defined");
    gaussians[index] = found->second;
  }
  in_.next();
}

void Reader::check_width(int32_t pdf, int stream, const char* place) const {
  const int64_t wanted = tables.stream_widths[stream];
  for (int64_t i = tables.pdf_starts[pdf]; i < tables.pdf_starts[pdf + 1]; ++i) {
    if (tables.pdf_gaussians[i] == kNone) continue;
    const int64_t width = tables.length(kMean, tables.gaussian_means[tables.pdf_gaussians[i]]);
    if (tables.multi_space[stream] ? width <= wanted : width == wanted) continue;
    throw Fault(kIncomplete,
                "a mean has " + text(width) + " values, but stream " + text(stream + 1) + " has " +
                    text(wanted),
                place);
  }
}

int32_t Reader::state() {
  const int count = streams();
  mixture_counts_.assign(count, 0);
  if (in_.token() == Token::num_mixes) {
    for (int& declared : mixture_counts_) {
      declared =
          in_.integer(1, kMaxSize, "each stream's number of components", in_.hts_codes() ? 4 : 2);
    }
    in_.next();
  }
  int32_t weights = kNone;
  if (in_.token() == Token::s_weights || in_.at_macro('w')) {
    const char* const place = in_.place();
    weights = part(kWeights);
    if (tables.length(kWeights, weights) != count) {
      throw Fault(kIncomplete, "there must be " + text(count) + " stream weights", place);
    }
  }
  const size_t first = tables.state_pdfs.size();
  tables.state_pdfs.resize(first + count, kNone);
  for (int given = 0; given < count; ++given) {
    const char* const place = in_.place();
    int stream = 0;
    if (given > 0 || in_.token() == Token::stream) {
      require_token(Token::stream);
      stream = in_.integer(1, count, "the stream's number") - 1;
      if (tables.state_pdfs[first + stream] != kNone) in_.fail(kBadFormat, "a stream is repeated");
      in_.next();
    }
    const int declared = mixture_counts_[stream];
    const int32_t row =
        in_.at_macro('p') ? reference(kPdf) : pdf(declared ? declared : mixture_count());
    check_width(row, stream, place);
    tables.state_pdfs[first + stream] = row;
  }
  tables.state_weights.push_back(weights);
  return last_row(tables.state_weights);
}

int32_t Reader::model() {
  require_token(Token::begin_hmm);
  in_.next();
  if (in_.token() != Token::num_states) options();
  require_token(Token::num_states);
  const int64_t size = in_.integer(3, kMaxSize, "the number of states");
  in_.next();
  if (in_.token() != Token::state) options();
  const size_t first = tables.model_states.size();
  tables.model_states.resize(first + size - 2, kNone);
  tables.model_starts.push_back(std::ssize(tables.model_states));
  for (int given = 0; given < size - 2; ++given) {
    if (in_.token() != Token::state) in_.expected("<STATE>, as <NUMSTATES> is " + text(size));
    const size_t slot =
        first + in_.integer(2, static_cast<int>(size) - 1, "the state's number") - 2;
    if (tables.model_states[slot] != kNone) in_.fail(kBadFormat, "a state is repeated");
    in_.next();
    tables.model_states[slot] = part(kState);
  }
  const char* const place = in_.place();
  tables.model_transitions.push_back(part(kTransitions));
  if (tables.length(kTransitions, tables.model_transitions.back()) != size * size) {
    throw Fault(kIncomplete, "the transition matrix must have size " + text(size), place);
  }
  require_token(Token::end_hmm);
  in_.next();
  return last_row(tables.model_transitions);
}

int Reader::streams() const {
  if (tables.stream_widths.empty()) in_.fail(kBadOptions, "no <VECSIZE> comes before this state");
  if (!early_flags_.empty()) in_.fail(kBadOptions, "<MSDINFO> needs one flag for each stream");
  return static_cast<int>(tables.stream_widths.size());
}

void Reader::require_token(Token token) const {
  if (in_.token() != token) in_.expected("<" + std::string(name_of(token)) + ">");
}

}  // namespace visemic::mmf
