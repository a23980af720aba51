#pragma once

#include <cfloat>
#include <charconv>
#include <span>
#include <vector>

#include "mmf/decimal.hpp"
#include "mmf/syntax.hpp"

namespace visemic::mmf {

// Appends keywords and values to a buffer, as text or in binary.
class Printer {
 public:
  Printer(std::vector<char>& buffer, Style style) : buffer_(buffer), style_(style) {}
  size_t size() const { return size_; }

  void text(std::string_view bytes) {
    std::memcpy(room(bytes.size()), bytes.data(), bytes.size());
    size_ += bytes.size();
  }

  void end_line() {
    if (!style_.binary) text("\n");
  }

  void keyword(Token token) {
    if (style_.binary) {
      int code = static_cast<int>(token);
      code += style_.hts && code >= kMsdInfoCode && code <= kLastMovedCode;
      const char bytes[] = {':', static_cast<char>(token == Token::msd_info ? kMsdInfoCode : code)};
      text({bytes, 2});
    } else {
      text("<");
      text(name_of(token));
      text(">");
    }
  }

  void integer(int64_t value, int binary_bytes = 2) {
    if (value > kMaxSize) throw Fault(kBadValues, "a size is over " + std::to_string(kMaxSize));
    char* const out = room(kPrintedRoom);
    if (style_.binary) {
      const int shift = style_.order == std::endian::big ? 32 - 8 * binary_bytes : 0;
      const uint32_t word = in_order(style_.order, static_cast<uint32_t>(value) << shift);
      std::memcpy(out, &word, 4);
      size_ += binary_bytes;
    } else {
      *out = ' ';
      size_ += std::to_chars(out + 1, out + kPrintedRoom, value).ptr - out;
    }
  }

  void integer_line(Token token, int64_t value, int binary_bytes = 2) {
    keyword(token);
    integer(value, binary_bytes);
    end_line();
  }

  void numbers_line(std::span<const float> values) {
    int wrong = 0;
    for (const float value : values) wrong |= !(std::fabs(value) <= FLT_MAX);
    if (wrong) throw Fault(kBadValues, "a number is not finite");
    char* const begin = room(values.size() * kPrintedRoom);
    char* out = begin;
    if (style_.binary) {
      for (const float value : values) {
        const uint32_t word = in_order(style_.order, std::bit_cast<uint32_t>(value));
        std::memcpy(out, &word, 4);
        out += 4;
      }
    } else {
      for (const float value : values) out = print_spaced(out, value);
    }
    size_ += out - begin;
    if (!values.empty()) end_line();
  }

  void number_line(float value) { numbers_line({&value, 1}); }

 private:
  char* room(size_t bytes) {
    if (size_ + bytes >= buffer_.size()) buffer_.resize(2 * (size_ + bytes) + 1);
    return buffer_.data() + size_;
  }

  std::vector<char>& buffer_;
  Style style_;
  size_t size_ = 0;
};

}  // namespace visemic::mmf
