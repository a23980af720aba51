#include "mmf/scanner.hpp"

#include <cstring>

#include "text/parse_number.hpp"
#include "text/quoting.hpp"

namespace visemic::mmf {
namespace {

constexpr size_t kMaxWord = 64;
constexpr char kDurations[] = "duration vectors", kDiscrete[] = "discrete models",
               kCovariances[] = "Cholesky and transform covariances";

struct Refusal {
  std::string_view name;
  int code;  // in HTK's binary files, or -1
  const char* feature;
};
constexpr Refusal kRefusals[] = {
    {"POISSOND", -1, kDurations},
    {"GAMMAD", -1, kDurations},
    {"RELD", -1, kDurations},
    {"GEND", -1, kDurations},
    {"DURATION", 25, kDurations},
    {"DPROB", 28, kDiscrete},
    {"DISCRETE", -1, kDiscrete},
    {"DISCRETE_V", -1, kDiscrete},
    {"LLTC", -1, kCovariances},
    {"LLTCOVAR", -1, kCovariances},
    {"XFORMC", -1, kCovariances},
    {"XFORM", 23, kCovariances},
    {"INVDIAGC", -1, "inverse variances"},
    {"RCLASS", -1, "regression classes as HTK 3.2 stored them"},
};

[[noreturn]] void refuse(const std::string& what, const char* feature, const char* place) {
  throw Fault(kUnsupported, what + " (" + feature + ") is not supported", place);
}

[[noreturn]] void refuse(const Refusal& refusal, const char* place) {
  refuse("<" + std::string(refusal.name) + ">", refusal.feature, place);
}

constexpr auto kKnownCodes = [] {
  std::array<bool, 256> known{};
  for (const Keyword& keyword : kKeywords) {
    known[static_cast<int>(keyword.token)] = keyword.token < Token::msd_info;
  }
  return known;
}();

bool ends_value(const char* text, const char* end) {
  return text == end || is_space(*text) || *text == '<' || *text == '~' || *text == '*';
}

const char* find(const char* begin, const char* end, char byte) {
  const void* found = std::memchr(begin, byte, end - begin);
  return found ? static_cast<const char*>(found) : end;
}

}  // namespace

const char* read_text_number(const char* text, const char* end, float& value) {
  while (text < end && is_space(*text)) ++text;
  std::string_view rest(text, end);
  if (const auto number = take_decimal(rest); number && ends_value(rest.data(), end)) {
    value = static_cast<float>(*number);
    return rest.data();
  }
  throw Fault(kBadFormat,
              ends_value(text, end) ? "there are too few numbers before this point"
                                    : "expected a finite decimal number",
              text);
}

void Scanner::open(std::string_view bytes) {
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
  cursor_ = bytes.data();
  end_ = cursor_ + bytes.size();
  has_order_ = false;
  next();
}

void Scanner::skip_spaces() {
  while (cursor_ < end_ && is_space(*cursor_)) ++cursor_;
}

void Scanner::next() {
  skip_spaces();
  place_ = cursor_;
  if (end_ - cursor_ < 2) {
    token_ = cursor_ == end_ ? Token::end_of_file : Token::junk;
  } else if (*cursor_ == ':') {
    binary_keyword();
  } else if (*cursor_ == '<') {
    text_keyword();
  } else if (*cursor_ == '~') {
    token_ = Token::macro;
    letter_ = static_cast<char>(cursor_[1] | 32);
    cursor_ += 2;
    if (letter_ == 'd') refuse("~d", kDurations, place_);
    if (letter_ == 'c') refuse("~c", kCovariances, place_);
  } else {
    token_ = Token::junk;
  }
}

void Scanner::text_keyword() {
  binary_ = false;
  word_.clear();
  for (++cursor_; cursor_ < end_ && *cursor_ != '>' && word_.size() < kMaxWord; ++cursor_) {
    word_ += *cursor_ >= 'a' && *cursor_ <= 'z' ? static_cast<char>(*cursor_ - 32) : *cursor_;
  }
  if (cursor_ == end_ || *cursor_++ != '>') fail(kBadFormat, "a keyword has no closing >");
  for (const Keyword& keyword : kKeywords) {
    if (keyword.name == word_) {
      token_ = keyword.token;
      return;
    }
  }
  for (const Refusal& refusal : kRefusals) {
    if (refusal.name == word_) refuse(refusal, place_);
  }
  token_ = Token::other_word;
}

void Scanner::binary_keyword() {
  binary_ = true;
  int code = static_cast<uint8_t>(cursor_[1]);
  cursor_ += 2;
  // <NULLD> or <PROJSIZE> always follows <VECSIZE>, so its code tells the dialects apart.
  if (token_ == Token::vec_size) {
    hts_codes_ = code == kMsdInfoCode + 1 || code == kLastMovedCode + 1;
  } else if (code == kMsdInfoCode && token_ != Token::proj_size) {
    hts_codes_ = true;
    token_ = Token::msd_info;
    return;
  }
  if (hts_codes_ && code > kMsdInfoCode && code <= kLastMovedCode + 1) --code;
  token_ = static_cast<Token>(code);
  if (token_ == Token::stream_info || token_ == Token::num_states) note_order();
  if (kKnownCodes[code]) return;
  for (const Refusal& refusal : kRefusals) {
    if (refusal.code == code) refuse(refusal, place_);
  }
  fail(kBadFormat, "binary keyword " + std::to_string(code) + " is unknown or not supported");
}

// NATURALWRITEORDER makes files little-endian. They begin with a count of streams or of states,
// which is small, so the place of its zero byte shows the order.
void Scanner::note_order() {
  if (has_order_ || end_ - cursor_ < 2) return;
  has_order_ = true;
  order_ = cursor_[0] != 0 && cursor_[1] == 0 ? std::endian::little : std::endian::big;
}

const char* Scanner::take(int64_t bytes) {
  if (end_ - cursor_ < bytes) fail(kBadFormat, "the file ends in the middle of a definition");
  cursor_ += bytes;
  return cursor_ - bytes;
}

int Scanner::integer(int lowest, int highest, const char* meaning, int binary_bytes) {
  int64_t value = 0;
  const char* place = place_;
  if (binary_) {
    const char* const bytes = take(binary_bytes);
    for (int i = 0; i < binary_bytes; ++i) {
      const int at = order_ == std::endian::big ? i : binary_bytes - 1 - i;
      value = value << 8 | static_cast<uint8_t>(bytes[at]);
    }
  } else {
    skip_spaces();
    place = cursor_;
    std::string_view rest(cursor_, end_);
    value = take_whole(rest);
    if (!ends_value(cursor_ = rest.data(), end_)) value = -1;
  }
  if (value >= lowest && value <= highest) return static_cast<int>(value);
  const std::string range =
      lowest == highest ? "" : "a whole number from " + std::to_string(lowest) + " to ";
  throw Fault(kBadFormat, meaning + (" must be " + range) + std::to_string(highest), place);
}

float Scanner::number() {
  float value;
  if (binary_) {
    uint32_t word;
    std::memcpy(&word, take(4), 4);
    value = std::bit_cast<float>(in_order(order_, word));
  } else if (const char* after;
             end_ - cursor_ >= kScientificRoom && (after = parse_scientific(cursor_, value))) {
    cursor_ = after;
  } else {
    cursor_ = read_text_number(cursor_, end_, value);
  }
  if (!std::isfinite(value)) fail(kBadValues, "a number is not finite");
  return value;
}

int Scanner::repeated_weight(float& weight, int most) {
  weight = number();
  if (binary_ ? weight >= 0 : cursor_ == end_ || *cursor_ != '*') return 1;
  if (binary_) {
    weight += 2;  // the offset marks a weight that a count follows
  } else {
    ++cursor_;
  }
  return integer(1, most, "a repeat count", 1);
}

const std::string& Scanner::name() {
  skip_spaces();
  if (cursor_ == end_) fail(kBadFormat, "a name is missing");
  std::string_view rest(cursor_, end_);
  bool unclosed = false;
  const auto field = take_field(rest, unclosed);
  cursor_ = rest.data();
  if (unclosed) fail(kBadFormat, "a quote is never closed");
  std::string scratch;
  return name_ = unquoted(field, scratch);
}

const char* Scanner::skip_numbers(int64_t count) {
  if (binary_) return take(4 * count);
  const char* const begin = cursor_;
  cursor_ = find(begin, find(begin, end_, '<'), '~');
  if (cursor_ - begin < 2 * count) {
    fail(kBadFormat, "there are fewer than the " + std::to_string(count) + " numbers declared");
  }
  return begin;
}

void Scanner::fail(int number, const std::string& cause) const {
  throw Fault(number, cause, place_);
}

void Scanner::expected(const std::string& what) const {
  fail(kBadFormat,
       "expected " + what + (token_ == Token::end_of_file ? ", but the file ends" : ""));
}

}  // namespace visemic::mmf
