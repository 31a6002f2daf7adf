#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "numeric/index.hpp"
#include "numeric/interval.hpp"

namespace cinch {

/// The rows from `first` up to, but not including, `end`. They count samples from 0.
struct RowRange {
  std::size_t first = 0;
  std::size_t end = std::numeric_limits<std::size_t>::max();
};

struct DataFiles {
  struct Contents {
    std::string data;
    std::string labels;
  };
  std::filesystem::path data;
  std::filesystem::path labels;  ///< For arrays that hold none. It may be empty.
  RowRange rows;
  std::optional<Contents> contents;  ///< If set, the paths only name these.
};

/// Labelled samples, with the values that their file states.
struct DataSet {
  std::filesystem::path labels_file;  ///< If they came from a file of their own.
  std::size_t first_row = 0;
  Index width = 0;
  std::vector<std::int64_t> shape;  ///< Of one sample, if the file says.
  std::vector<Index> labels;
  std::vector<double> values;
  std::vector<bool> inexact;  ///< By value: the decimal lies between it and the next double.

  [[nodiscard]] std::size_t size() const { return labels.size(); }
  [[nodiscard]] Interval value(std::size_t sample, Index position) const {
    const std::size_t at = (sample * width) + position;
    return {values[at], inexact[at] ? next_up(values[at]) : values[at]};
  }
};

/// Reads CSV rows of a label and `width` values, NumPy arrays or IDX files, plain or gzip.
///
/// Every row is checked, kept or not. Throws `Error`, naming the row and the cause, or if no row
/// is kept.
DataSet read_data_set(const DataFiles& files, Index width, Index classes);

}  // namespace cinch
