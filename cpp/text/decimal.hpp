// What reading and printing numbers share.
#pragma once

#include <algorithm>
#include <array>

namespace visemic {

// Enough bytes for a float as " %e".
constexpr int kScientificRoom = 16;

constexpr int kLargestPower = 110;  // far beyond the range of a float

inline double power_of_ten(int exponent) {
  static constexpr auto kPowers = [] {
    std::array<double, 2 * kLargestPower + 1> powers{};
    long double power = 1;
    for (int i = 0; i <= kLargestPower; ++i, power *= 10) {
      powers[kLargestPower + i] = static_cast<double>(power);
      powers[kLargestPower - i] = static_cast<double>(1 / power);
    }
    return powers;
  }();
  return kPowers[kLargestPower + std::clamp(exponent, -kLargestPower, kLargestPower)];
}

}  // namespace visemic
