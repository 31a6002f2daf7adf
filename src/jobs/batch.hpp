#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cinch/networks.hpp"
#include "io/instance_list.hpp"
#include "jobs/journal.hpp"

namespace cinch {

struct BatchSettings {
  std::filesystem::path list;
  std::filesystem::path folder;
  std::filesystem::path program;  ///< `cinch`, which runs each instance in a process of its own.
  bool resume = false;
  std::optional<double> timeout;     ///< Takes the place of the list's.
  Units units = Units::unspecified;  ///< For the `.nnet` models.
  Semantics arithmetic = Semantics::real;
  int threads = 0;  ///< In all. 0 uses every core.
  std::string device = "cpu";
  int at_once = 0;  ///< The most instances; 0 is one for each thread.
  const std::atomic<bool>* interrupt = nullptr;
};

/// Runs a VNN-COMP list. A crash, a hang or a lack of memory costs only its own instance.
class Batch {
 public:
  /// Reads the list and, on resuming, takes over each earlier result whose files are unchanged,
  /// unless it ran out of a shorter time limit. Throws `Error` on a bad list or folder.
  explicit Batch(BatchSettings settings);

  /// In the order of the list. Not to be read during `run`.
  [[nodiscard]] const std::vector<BatchRow>& rows() const { return rows_; }
  [[nodiscard]] const std::filesystem::path& table() const { return journal_.path(); }

  /// Runs the instances that have no result. `done` sees each once it is saved, one at a time.
  /// Those that an interrupt cuts short are left without one.
  void run(const std::function<void(const BatchRow&)>& done);

  // The steps of `run`, for a caller that has its own way to run an instance.

  /// The rows that have no result. Their earlier result files are removed.
  [[nodiscard]] std::vector<std::size_t> pending() const;
  [[nodiscard]] std::vector<NamedModel> models(std::size_t row) const;
  [[nodiscard]] const std::filesystem::path& property(std::size_t row) const {
    return instances_.at(row).property;
  }
  /// Saves the row's result, from the text of its result file.
  void record(std::size_t row, std::string_view text, double seconds, std::string note);
  /// Puts the table in order.
  void finish() const { journal_.rewrite(rows_); }

 private:
  void take_over(const BatchRow& earlier);
  [[nodiscard]] std::filesystem::path result_file(std::size_t row) const;
  [[nodiscard]] BatchRow run_instance(std::size_t index, std::size_t threads) const;

  BatchSettings settings_;
  std::vector<ListedInstance> instances_;
  Journal journal_;
  std::vector<BatchRow> rows_;
};

}  // namespace cinch
