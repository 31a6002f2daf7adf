#include <fmt/format.h>

#include <memory>
#include <string>
#include <utility>

#include "cinch/tighten.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/options.hpp"
#include "cli/run.hpp"
#include "cli/tighten_report.hpp"
#include "io/file.hpp"

namespace cinch::cli {
namespace {

struct TightenRequest {
  ModelFile model;
  std::string property;
  std::string lp_file;  ///< Empty for none.
  TightenOptions options;
  bool json = false;
  bool all = false;
};

class TightenRun : public Run {
 public:
  explicit TightenRun(const TightenRequest& request)
      : Run(request.options.timeout), request_(request) {}

 private:
  void work() override {
    TightenOptions options = request_.options;
    options.export_lp = !request_.lp_file.empty();
    options.interrupt = interrupt();
    options.on_clause = [this](const TightenedClause& clause) {
      const auto held = lock();
      result_.clauses.push_back(clause);
    };
    TightenResult result = tighten(request_.model, request_.property, options);
    const auto held = lock();
    result_ = std::move(result);
  }

  bool report(Ending ending) override {
    if (ending != Ending::returned) {
      result_.status = ending == Ending::timed_out ? TightenResult::Status::timed_out
                                                   : TightenResult::Status::interrupted;
      result_.seconds = seconds();
    }
    const bool saved = request_.lp_file.empty() || attempt([&] { save_lp(); });
    const bool printed = attempt(
        [&] { print_answer(request_.json ? to_json(result_) : to_text(result_, request_.all)); });
    print_note(summary(result_));
    if (ending != Ending::returned) print_note("Clauses that were not reached are left out.\n");
    if (saved && result_.lp)
      print_note(fmt::format("{} holds clause {}.\n", request_.lp_file, result_.lp->clause));
    return saved && printed;
  }

  void save_lp() const {
    if (!result_.lp)
      throw Error(fmt::format("{}: not written, since no clause was relaxed", request_.lp_file));
    write_file(request_.lp_file, result_.lp->text);
  }

  [[nodiscard]] std::string status() const override {
    return fmt::format("{:.1f} s  clauses done: {}", seconds(), result_.clauses.size());
  }

  const TightenRequest& request_;
  TightenResult result_;
};

}  // namespace

void add_tighten_command(CLI::App& app) {
  CLI::App* command = app.add_subcommand(
      "tighten", "Show where a property could still fail: bounds under each of its clauses.");
  const auto request = std::make_shared<TightenRequest>();
  command->callback([request] {
    check_output(request->lp_file, {request->model.path, request->property});
    TightenRun(*request).execute();
  });

  TightenOptions& options = request->options;
  add_model(*command, request->model);
  add_property(*command, request->property);
  add_run_options(*command, options, request->json);
  add_arithmetic(*command, options.arithmetic);
  add_value(*command, "--rounds", "N", options.rounds, parse_count_or_zero,
            "The most rounds for one clause; 0 gives the plain relaxation (default: 6)");
  add_value(*command, "--clause", "N", options.clause, parse_count,
            "Only this clause, counted from 1 (default: all)");
  command->add_flag("--all", request->all, "Print every bound, as --json does");
  add_value(*command, "--export-lp", "FILE", request->lp_file, parse_path,
            "Write the relaxation of the first open clause in the CPLEX LP format");
  add_example(*command, "examples/cruise.onnx examples/cruise_closing.vnnlib");
}

}  // namespace cinch::cli
