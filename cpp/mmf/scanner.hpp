#pragma once

#include <string>
#include <string_view>

#include "mmf/syntax.hpp"

namespace visemic::mmf {

// Splits a model file into keywords, macro headers and the values after them. Values are binary
// after a binary keyword and text after a text one, so one file may hold both.
class Scanner {
 public:
  void open(std::string_view bytes);

  // Moves to the next token. Take the current one's values first.
  void next();
  Token token() const { return token_; }
  bool at_macro(char letter) const { return token_ == Token::macro && letter_ == letter; }
  char letter() const { return letter_; }
  const std::string& word() const { return word_; }
  const char* place() const { return place_; }
  bool binary() const { return binary_; }
  std::endian order() const { return order_; }
  bool hts_codes() const { return hts_codes_; }

  int integer(int lowest, int highest, const char* meaning, int binary_bytes = 2);
  float number();
  // Reads one of <TMIX>'s weights, and returns how many times it stands, at most `most`.
  int repeated_weight(float& weight, int most);
  // Passes over bytes that something else has read, from the start of the current token.
  void skip(int64_t bytes) {
    cursor_ = place_;
    take(bytes);
  }
  // The result lasts until the next call.
  const std::string& name();
  // Passes over a run of numbers without converting them, and returns where it starts.
  const char* skip_numbers(int64_t count);

  [[noreturn]] void fail(int number, const std::string& cause) const;
  [[noreturn]] void expected(const std::string& what) const;

 private:
  void skip_spaces();
  void text_keyword();
  void binary_keyword();
  void note_order();
  const char* take(int64_t bytes);

  const char *cursor_ = nullptr, *end_ = nullptr, *place_ = nullptr;
  Token token_ = Token::end_of_file;
  char letter_ = 0;
  bool binary_ = false, hts_codes_ = false, has_order_ = false;
  std::endian order_ = std::endian::big;
  std::string word_, name_;
};

// Reads one text number after optional white space, and returns where it ends.
const char* read_text_number(const char* text, const char* end, float& value);

}  // namespace visemic::mmf
