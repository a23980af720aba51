// The reader's handling of the global options, which stand in ~o or inside a model.
#include <algorithm>
#include <numeric>
#include <utility>

#include "mmf/reader.hpp"

namespace visemic::mmf {

void Reader::options() {
  const char* const place = in_.place();
  std::vector<int32_t> widths, flags;
  int64_t size = 0;
  for (;; in_.next()) {
    const Token token = in_.token();
    if (token == Token::stream_info) {
      widths = stream_values(1, kMaxSize, "a stream's width");
    } else if (token == Token::msd_info) {
      flags = stream_values(0, 1, "a multi-space flag");
      hts_dialect = true;
    } else if (token == Token::vec_size) {
      size = in_.integer(1, kMaxSize, "the vector size");
    } else if (token == Token::diag_c || token == Token::full_c) {
      full_covariance = token == Token::full_c;
    } else if (token == Token::hmm_set_id) {
      set_id = in_.name();
    } else if (token == Token::proj_size) {
      nuisance_size = in_.integer(0, kMaxSize, "the number of nuisance dimensions");
    } else if (token == Token::input_xform) {
      transform();
    } else if (token == Token::parent_xform) {
      in_.next();
      if (!in_.at_macro('a')) in_.expected("~a and the transform's name");
      parent_transform = in_.name();
    } else if (token == Token::other_word) {
      if (kinds.empty() || kinds.back().word != in_.word())
        kinds.push_back({in_.word(), in_.place()});
    } else if (token != Token::null_d) {
      break;
    }
  }
  const auto total = [&] { return std::accumulate(widths.begin(), widths.end(), int64_t{0}); };
  if (widths.empty()) {
    widths = tables.stream_widths;
    if (size && size != total()) widths.assign(1, static_cast<int32_t>(size));
    if (flags.size() > widths.size() && tables.state_weights.empty())
      early_flags_ = std::exchange(flags, {});
  } else if (auto early = std::exchange(early_flags_, {}); flags.empty()) {
    flags = std::move(early);
  }
  if (total() > kMaxSize || (size && size != total())) {
    throw Fault(kBadOptions, "the stream widths do not add up to <VECSIZE>", place);
  }
  set_streams(std::move(widths), std::move(flags), place);
}

void Reader::set_streams(std::vector<int32_t> widths, std::vector<int32_t> flags,
                         const char* place) {
  if (flags.empty()) {
    flags =
        widths == tables.stream_widths ? tables.multi_space : std::vector<int32_t>(widths.size());
  }
  if (flags.size() != widths.size()) {
    throw Fault(kBadOptions, "<MSDINFO> needs one flag for each stream", place);
  }
  const bool changed = widths != tables.stream_widths || flags != tables.multi_space;
  if (changed && !tables.state_weights.empty()) {
    throw Fault(kBadOptions, "the streams differ from those of the models read before", place);
  }
  tables.stream_widths = std::move(widths);
  tables.multi_space = std::move(flags);
}

std::vector<int32_t> Reader::stream_values(int lowest, int highest, const char* meaning) {
  std::vector<int32_t> values(in_.integer(1, kMaxSize, "the number of streams"));
  for (int32_t& value : values) value = in_.integer(lowest, highest, meaning);
  return values;
}

}  // namespace visemic::mmf
