#pragma once

#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace visemic {

// Appends to a string as printf would. The string has its true length once the printer is gone.
class Printer {
 public:
  static constexpr int kMostDecimals = 6;

  explicit Printer(std::string& out) : out_(out), size_(out.size()) {}
  Printer(const Printer&) = delete;
  ~Printer() { out_.resize(size_); }

  size_t size() const { return size_; }

  void byte(char value) {
    *room(1) = value;
    ++size_;
  }

  void text(std::string_view bytes) {
    if (!bytes.empty()) std::memcpy(room(bytes.size()), bytes.data(), bytes.size());
    size_ += bytes.size();
  }

  // Faster, for text from whose start at least kBlock bytes may be read.
  static constexpr size_t kBlock = 16;
  void padded_text(std::string_view bytes) {
    if (bytes.size() > kBlock) return text(bytes);
    std::memcpy(room(kBlock), bytes.data(), kBlock);
    size_ += bytes.size();
  }

  void pad_to(size_t size) {
    while (size_ < size) byte(' ');
  }

  void integer(int64_t value) {
    char* const place = room(kLongestNumber);
    size_ += std::to_chars(place, place + kLongestNumber, value).ptr - place;
  }

  void number(double value, std::chars_format format, int digits) {
    char* const place = room(kLongestNumber);
    if (std::isnan(value)) value = std::fabs(value);  // or it could be "-nan"
    advance_to(std::to_chars(place, place + kLongestNumber, value, format, digits).ptr);
  }

  // Faster than `number`, for floats.
  // A float times a million is exact in a double, so its digits are printf's even at a tie.
  void fixed(double value, int decimals) {
    constexpr int64_t kScales[kMostDecimals + 1] = {1, 10, 100, 1000, 10'000, 100'000, 1'000'000};
    const double scaled = std::fabs(value) * kScales[decimals];
    if (!(scaled < 0x1p52)) return number(value, std::chars_format::fixed, decimals);
    char* const place = room(kLongestNumber);
    char* const limit = place + kLongestNumber;
    const int64_t digits = std::llrint(scaled), whole = digits / kScales[decimals];
    *place = '-';
    char* const point = std::to_chars(place + (value < 0), limit, whole).ptr;
    // The fraction is written after a 1, which keeps its zeros and makes way for the point.
    size_ += std::to_chars(point, limit, digits - (whole - 1) * kScales[decimals]).ptr - place;
    *point = '.';
  }

  // Returns where to write up to `bytes`; then call advance_to with the end of what was written.
  char* room(size_t bytes) {
    if (size_ + bytes > out_.size()) [[unlikely]]
      out_.resize(size_ + bytes + 1024);
    return &out_[size_];
  }

  void advance_to(const char* end) { size_ = end - out_.data(); }

 private:
  static constexpr size_t kLongestNumber = 320;  // the largest double in fixed notation

  std::string& out_;
  size_t size_;
};

}  // namespace visemic
