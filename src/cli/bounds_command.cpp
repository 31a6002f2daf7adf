#include <fmt/format.h>

#include <memory>
#include <string>

#include "cinch/bounds.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/options.hpp"
#include "cli/query_pages.hpp"
#include "cli/report.hpp"
#include "cli/run.hpp"

namespace cinch::cli {
namespace {

struct BoundsRequest {
  ModelFile model;
  std::string region;
  InputBox box;
  std::string merged;  ///< What the names of the pair of models start with.
  std::string report_file;
  BoundsOptions options;
  bool json = false;
};

class BoundsRun : public Run {
 public:
  explicit BoundsRun(const BoundsRequest& request)
      : Run(request.options.timeout), request_(request) {}

 private:
  void work() override {
    BoundsOptions options = request_.options;
    options.interrupt = interrupt();
    options.on_bounds = [this](const Bounds& latest) {
      const auto held = lock();
      bounds_ = latest;
      if (page_) page_->note(latest, seconds());
    };
    const Region region = request_.region.empty() ? Region(request_.box) : Region(request_.region);
    if (!request_.report_file.empty()) page_.emplace(request_.model, region, options);
    options.timeout -= seconds();
    options.on_bounds(bounds(request_.model, region, options));
  }

  bool report(Ending /*ending*/) override {
    if (bounds_.outputs.empty()) throw Error("the run was stopped before its files had been read");
    bounds_.seconds = seconds();
    print_answer(request_.json ? to_json(bounds_) : table(bounds_));
    print_note(summary(bounds_));
    if (page_) page_->write(bounds_, request_.report_file);
    return true;
  }

  [[nodiscard]] std::string status() const override {
    return fmt::format("{:.1f} s  {}", seconds(),
                       bounds_.outputs.empty() ? "loading" : status_line(bounds_));
  }

  const BoundsRequest& request_;
  Bounds bounds_;
  std::optional<BoundsPage> page_;  ///< Made before there are any bounds.
};

[[noreturn]] void run_bounds(BoundsRequest& request) {
  if (request.region.empty() && request.box.lower.empty())
    throw CLI::RequiredError("REGION, or --lower and --upper,");
  BoundsOptions& options = request.options;
  if (!request.merged.empty()) {
    options.merged_lower = request.merged + ".lower.onnx";
    options.merged_upper = request.merged + ".upper.onnx";
  }
  check_distinct(options.export_lp, request.report_file);
  for (const auto& output : {options.export_lp, options.merged_lower, options.merged_upper,
                             std::filesystem::path(request.report_file)}) {
    check_output(output, {request.model.path, request.region, options.weights.lower,
                          options.weights.upper, options.merging.file});
  }
  BoundsRun(request).execute();
}

CLI::Option* add_ends(CLI::App& command, bool upper, std::vector<double>& ends) {
  const std::string name = upper ? "--upper" : "--lower";
  const auto store = [name, upper, &ends](const std::vector<std::string>& words) {
    try {
      ends = parse_ends(CLI::detail::join(words), upper);
    } catch (const Error& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  const char* const help =
      upper ? "Likewise, its upper ends" : "Or a box: its lower end for each input, or one for all";
  return command.add_option_function<std::vector<std::string>>(name, store, help)->type_name("A,B");
}

}  // namespace

void add_bounds_command(CLI::App& app) {
  CLI::App* command =
      app.add_subcommand("bounds", "Prove a range for each output on a region of inputs.");
  const auto request = std::make_shared<BoundsRequest>();
  command->callback([command, request] {
    check_merging(*command, request->options);
    run_bounds(*request);
  });

  BoundsOptions& options = request->options;
  options.timeout = 30;
  add_model(*command, request->model);
  auto* const region =
      command->add_option("REGION", request->region, "VNN-LIB file; its outputs are ignored");
  auto* const lower = add_ends(*command, false, request->box.lower);
  auto* const upper = add_ends(*command, true, request->box.upper);
  region->type_name("")->excludes(lower, upper);
  lower->needs(upper);
  upper->needs(lower);
  add_value(*command, "--gap", "G", options.gap, parse_gap,
            "Stop this near to attained values (default: 0.1% of their magnitude)");
  add_run_options(*command, options, request->json);
  command->get_option("--timeout")->description("Time limit in seconds, or inf (default: 30)");
  add_report(*command, request->report_file);
  add_memory(*command, options);
  add_value(*command, "--method", "NAME", options.method, parse_method,
            "auto (the default), interval, crown, dual, branch or interval-network");
  add_arithmetic(*command, options.arithmetic);
  add_interval_options(*command, options);
  add_value(*command, "--export-lp", "FILE", options.export_lp, parse_path,
            "For interval-network: write the MILP");
  add_value(*command, "--save-merged", "NAME", request->merged, parse_path,
            "For interval-network: write NAME.lower.onnx and NAME.upper.onnx");
  add_seed(*command, options);
  add_example(*command, "examples/cruise.onnx --lower 0,20,0 --upper 20,40,10");
}

}  // namespace cinch::cli
