#include "curves/printing.hpp"

#include <charconv>
#include <cmath>
#include <iterator>

namespace visemic::curves {

std::string print_frames(std::span<const double> times, std::span<const double> values) {
  std::string text;
  text.reserve(10 * (times.size() + values.size()));
  const auto print = [&](double value, std::chars_format format, int digits) {
    char number[320];  // room for the largest double in fixed notation
    if (std::isnan(value)) value = std::fabs(value);  // or it could be "-nan"
    text.append(number, std::to_chars(number, std::end(number), value, format, digits).ptr);
  };
  for (size_t frame = 0; frame < times.size(); ++frame) {
    const size_t width = values.size() / times.size();
    print(times[frame], std::chars_format::fixed, 5);
    for (const double value : values.subspan(frame * width, width)) {
      text.push_back(',');
      print(value, std::chars_format::general, 6);
    }
    text.push_back('\n');
  }
  return text;
}

}  // namespace visemic::curves
