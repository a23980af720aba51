#include <cfloat>
#include <numeric>
#include <span>

#include "mmf/reader.hpp"
#include "signal/frames.hpp"
#include "support/cholesky.hpp"
#include "support/parallel.hpp"
#include "text/parse_number.hpp"

namespace visemic::mmf {
namespace {

constexpr size_t kRunsPerTask = 2048;
constexpr float kNoVariance = 1e-20f, kRounding = 1e-2f;

struct Task {
  std::span<const Run> runs;
  const File* file;
  std::optional<Fault> fault;
};

void read_text(const char* text, const char* end, std::span<float> values) {
  for (float& value : values) {
    text += end - text > 1 && text[0] == '\n' && text[1] == ' ';
    const char* const after =
        end - text >= kScientificRoom ? parse_scientific(text, value) : nullptr;
    text = after ? after : read_text_number(text, end, value);
  }
  while (text < end && is_space(*text)) ++text;
  if (text < end && *text != '<' && *text != '~') {
    throw Fault(kBadFormat,
                "expected a keyword after " + std::to_string(values.size()) + " numbers", text);
  }
}

bool all_at_least(std::span<const float> values, float lowest) {
  int wrong = 0;
  for (const float value : values) wrong |= !(value >= lowest) | !(value <= FLT_MAX);
  return !wrong;
}

// Spreads an upper triangle, packed at the front, over the whole matrix.
void unpack_symmetric(std::span<float> matrix, int size) {
  int packed = size * (size + 1) / 2;
  for (int row = size - 1; row >= 0; --row) {
    for (int column = size - 1; column >= row; --column)
      matrix[row * size + column] = matrix[--packed];
  }
  for (int row = 0; row < size; ++row) {
    for (int column = 0; column < row; ++column)
      matrix[row * size + column] = matrix[column * size + row];
  }
}

void check_transitions(std::span<const float> matrix, int size, const char* place) {
  for (int from = 0; from + 1 < size; ++from) {
    const auto row = matrix.subspan(from * size, size);
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    if (std::abs(total - 1) > 0.01) {
      throw Fault(kBadValues,
                  "row " + std::to_string(from + 1) + " of the transition matrix adds up to " +
                      std::to_string(total) + ", not 1",
                  place);
    }
  }
}

// HTS's recipes train without floors before clustering, so a state seen for one frame has a
// variance of zero, give or take rounding.
void lift_zeros(std::span<float> variances) {
  for (float& value : variances) {
    if (value > -kRounding && value < FLT_MIN) value = value <= 0 ? kNoVariance : FLT_MIN;
  }
}

void check_range(const Run& run, std::span<float> values) {
  const bool is_signed = run.level == kMean || run.level == kInverse;
  const bool positive = run.level == kVariance && !run.may_be_zero;
  const float lowest = is_signed ? -FLT_MAX : positive ? FLT_MIN : 0;
  if (all_at_least(values, lowest)) return;
  if (positive) lift_zeros(values);
  if (all_at_least(values, lowest)) return;
  const std::string fault = !all_at_least(values, -FLT_MAX) ? "not finite"
                            : positive                      ? "not positive"
                                                            : "negative";
  const std::string keyword(name_of(kNumberKeywords[run.level]));
  throw Fault(kBadValues, "a value of <" + keyword + "> is " + fault, run.begin);
}

void convert(const Run& run, const File& file, CopyFloats copy_floats, std::span<float> row) {
  const char* const end = file.bytes.data() + file.bytes.size();
  const int side = static_cast<int>(std::sqrt(row.size()));
  const auto given = run.level == kInverse ? row.first((row.size() + side) / 2) : row;
  if (run.binary) {
    copy_floats(run.begin, std::ssize(given), file.order == std::endian::big, given.data());
  } else {
    read_text(run.begin, end, given);
  }
  check_range(run, given);
  if (run.level == kTransitions) {
    check_transitions(row, side, run.begin);
    std::ranges::fill(row.last(side), 0);  // nothing leaves the exit state, whatever a file says
  }
  if (run.level == kInverse) {
    unpack_symmetric(row, side);
    std::vector<double> factor(row.begin(), row.end());
    if (!cholesky(factor, side))
      throw Fault(kBadValues, "<INVCOVAR> is not positive definite", run.begin);
  }
}

}  // namespace

void convert_numbers(const Reader& reader, std::array<float*, kNumberLevels> arrays, int threads) {
  const auto copy_floats = VISEMIC_SELECT(copy_floats);
  std::vector<Task> tasks;
  for (const File& file : reader.files) {
    for (size_t first = 0; first < file.runs.size(); first += kRunsPerTask) {
      const size_t count = std::min(kRunsPerTask, file.runs.size() - first);
      tasks.push_back({{&file.runs[first], count}, &file, {}});
    }
  }
  // Each thread takes one stretch, so that no two of them wait for the same new page.
  const int64_t stretch = std::ssize(tasks) / threads + 1;
  parallel_ranges(std::ssize(tasks), stretch, threads, [&](int64_t first, int64_t last) {
    for (Task& task : std::span(tasks).subspan(first, last - first)) {
      try {
        for (const Run& run : task.runs) {
          float* const values = arrays[run.level] + reader.tables.number_starts[run.level][run.row];
          convert(run, *task.file, copy_floats,
                  {values, values + reader.tables.length(run.level, run.row)});
        }
      } catch (const Fault& fault) {
        task.fault = fault;
        return;
      }
    }
  });
  for (const Task& task : tasks) {
    if (task.fault) throw *task.fault;  // the first in the file, whatever the threads did
  }
}

}  // namespace visemic::mmf
