#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cinch/networks.hpp"

namespace cinch::cli {

struct VerifyRequest {
  std::vector<NamedModel> models;
  std::string property;
  std::string result_file;  ///< Empty for none; likewise the next two.
  std::string report_file;
  std::string assignments_folder;
  std::optional<Verdict> expected;
  Options options;
  bool json = false;
  bool verbose = false;
};

/// Runs the query, reports exactly once and ends the process, without waiting for any teardown.
/// Throws `Error` if the result file cannot be written from the outset.
[[noreturn]] void run_verify(const VerifyRequest& request);

}  // namespace cinch::cli
