#pragma once

#include <span>

#include "mmf/syntax.hpp"
#include "signal/frames.hpp"
#include "text/print_number.hpp"
#include "text/printer.hpp"

namespace visemic::mmf {

// Prints keywords and values, as text or in binary.
class TokenPrinter : private Printer {
 public:
  TokenPrinter(std::string& out, Style style) : Printer(out), style_(style) {}
  using Printer::size, Printer::text;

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
    if (style_.binary) {
      const int shift = style_.order == std::endian::big ? 32 - 8 * binary_bytes : 0;
      const uint32_t word = in_order(style_.order, static_cast<uint32_t>(value) << shift);
      text({reinterpret_cast<const char*>(&word), static_cast<size_t>(binary_bytes)});
    } else {
      byte(' ');
      Printer::integer(value);
    }
  }

  void integer_line(Token token, int64_t value, int binary_bytes = 2) {
    keyword(token);
    integer(value, binary_bytes);
    end_line();
  }

  void numbers_line(std::span<const float> values) {
    char* out = room(values.size() * (style_.binary ? 4 : kScientificRoom));
    // Text is then printed over the copy, which has served to check the values.
    if (!copy_floats_(values.data(), std::ssize(values), style_.order == std::endian::big, out))
      throw Fault(kBadValues, "a number is not finite");
    if (style_.binary) {
      out += 4 * values.size();
    } else {
      for (const float value : values) out = print_scientific(out, value);
    }
    advance_to(out);
    if (!values.empty()) end_line();
  }

  void number_line(float value) { numbers_line({&value, 1}); }

 private:
  Style style_;
  CopyFloats copy_floats_ = VISEMIC_SELECT(copy_floats);
};

}  // namespace visemic::mmf
