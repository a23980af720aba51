// The statistics of a group of states, as one row of doubles that adds and subtracts.
//
// A row starts with occupancies: the group's, each pdf's and each component's. Then, for each
// component, come the sums of occupancy * mean and of occupancy * (variance + mean^2). Every part
// is padded to a multiple of kMomentPadding.
#pragma once

#include <cstdint>

#include "simd/dispatch.hpp"

namespace visemic {

constexpr int kMomentPadding = 8;
// Less than this is what subtraction leaves of nothing.
constexpr double kNoOccupancy = 1e-7;

struct MomentComponent {
  int occupancy;      // where its own occupancy is in a row
  int pdf_occupancy;  // where its pdf's is
  int sums;           // where its first sums are; its second follow `padded` later
  int dimensions;
  int padded;
  double weight;  // of its stream
};

struct MomentLayout {
  const MomentComponent* components;
  int count;
  int width;
  const double* floors;  // a row, with each variance's floor at the place of its first sum
};

VISEMIC_DECLARE_SIMD(
    // Adds `sign` times the chosen ones among up to 64 rows to `total`.
    void add_moments(double* total, const double* const* rows, uint64_t chosen, double sign,
                     int width);
    // Returns, for the group a + sign * b, the sum over components of
    //   weight * (-g/2 * sum(1 + log(2 pi variance)) + g * log(g / pdf's occupancy)),
    // where g is the component's occupancy.
    double moment_likelihood(const MomentLayout& layout, const double* a, const double* b,
                             double sign))

}  // namespace visemic
