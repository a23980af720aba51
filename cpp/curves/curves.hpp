// Interpolating tracked points, along a lip and between frames; and choosing held shapes.
#pragma once

#include <cstdint>
#include <span>

namespace visemic::curves {

// Resamples one frame's arc at evenly spaced x, from its first point to its last.
//   points, result   x and y of each point in turn
//   given, wanted    the arc's points in each, at least two
// Where the arc doubles back, its last crossing is taken.
void even_arc(std::span<const double> points, std::span<const int32_t> given,
              std::span<double> result, std::span<const int32_t> wanted);

// Evaluates the not-a-knot cubic spline through each column, holding the first and last values.
//   times    (frames), rising
//   values   (frames, width)
//   result   (wanted, width)
// Three frames give a parabola, and two a line.
void spline(std::span<const double> times, std::span<const double> values,
            std::span<const double> wanted, std::span<double> result);

// The forward pass of a search for runs of one shape, each of which lasts at least `hold` frames.
//   totals    (frames, shapes): each shape's score, summed over the frames before
//   entries   (frames, shapes): the best score of the runs begun by that frame, less the total
void run_entries(std::span<const double> totals, int64_t shapes, int64_t hold, double change_cost,
                 std::span<double> entries);

}  // namespace visemic::curves
