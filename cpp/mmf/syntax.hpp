// What the reader and the writer of model files (MMFs) share.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace visemic::mmf {

// The levels of a model set, in the order of their macro letters. The first five hold numbers.
enum Level : uint8_t {
  kMean,
  kVariance,
  kInverse,
  kWeights,
  kTransitions,
  kGaussian,
  kPdf,
  kState,
  kModel,
};
constexpr std::string_view kMacroLetters = "uviwtmpsh";
constexpr int kLevels = kMacroLetters.size();
constexpr int kNumberLevels = kGaussian;

// Values under 128 are the keywords' codes in HTK's binary files.
enum class Token : uint8_t {
  begin_hmm = 0,
  end_hmm = 2,
  num_mixes = 3,
  num_states = 4,
  stream_info = 5,
  vec_size = 6,
  null_d = 7,
  state = 15,
  tmix = 16,
  mixture = 17,
  stream = 18,
  s_weights = 19,
  mean = 20,
  variance = 21,
  inv_covar = 22,
  gconst = 24,
  trans_p = 27,
  proj_size = 31,
  parent_xform = 91,
  input_xform = 109,
  hmm_set_id = 119,
  msd_info = 128,
  diag_c,
  full_c,
  other_word,  // a parameter kind, or a mistake
  macro,
  junk,
  end_of_file,
};

// HTS gives <MSDINFO> this code, and moves HTK's from here to kLastMovedCode up by one.
constexpr int kMsdInfoCode = 7;
constexpr int kLastMovedCode = 31;

struct Keyword {
  std::string_view name;
  Token token;
};
constexpr Keyword kKeywords[] = {
    {"MEAN", Token::mean},
    {"VARIANCE", Token::variance},
    {"GCONST", Token::gconst},
    {"MIXTURE", Token::mixture},
    {"STREAM", Token::stream},
    {"STATE", Token::state},
    {"SWEIGHTS", Token::s_weights},
    {"NUMMIXES", Token::num_mixes},
    {"BEGINHMM", Token::begin_hmm},
    {"NUMSTATES", Token::num_states},
    {"TRANSP", Token::trans_p},
    {"ENDHMM", Token::end_hmm},
    {"INVCOVAR", Token::inv_covar},
    {"TMIX", Token::tmix},
    {"STREAMINFO", Token::stream_info},
    {"MSDINFO", Token::msd_info},
    {"VECSIZE", Token::vec_size},
    {"NULLD", Token::null_d},
    {"DIAGC", Token::diag_c},
    {"FULLC", Token::full_c},
    {"HMMSETID", Token::hmm_set_id},
    {"PROJSIZE", Token::proj_size},
    {"PARENTXFORM", Token::parent_xform},
    {"INPUTXFORM", Token::input_xform},
};

// Empty for a token that is not a keyword.
constexpr std::string_view name_of(Token token) {
  for (const Keyword& keyword : kKeywords) {
    if (keyword.token == token) return keyword.name;
  }
  return {};
}

constexpr std::array<Token, kNumberLevels> kNumberKeywords = {
    Token::mean, Token::variance, Token::inv_covar, Token::s_weights, Token::trans_p};

struct Style {
  bool binary, hts;
  bool octal;  // whether names have escapes for bytes outside printable ASCII
  std::endian order;
};

// Sizes and counts are 16-bit signed integers in binary files.
constexpr int kMaxSize = 32767;

// Converts between this machine's byte order and `order`.
inline uint32_t in_order(std::endian order, uint32_t word) {
  return order == std::endian::native ? word : __builtin_bswap32(word);
}

// Something wrong with a file, or with a set that was to be written.
struct Fault : std::runtime_error {
  Fault(int htk_number, const std::string& cause, const char* at = nullptr)
      : std::runtime_error(cause), number(htk_number), place(at) {}
  int number;
  const char* place;  // within the bytes being read
};

constexpr int kUnsupported = 7001, kIncomplete = 7030, kBadValues = 7031, kBadOptions = 7032,
              kUnknownMacro = 7035, kDuplicateMacro = 7036, kBadMacroType = 7037, kBadFormat = 7050;

}  // namespace visemic::mmf
