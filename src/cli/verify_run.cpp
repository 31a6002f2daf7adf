#include "cli/verify_run.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <utility>

#include "cli/console.hpp"
#include "cli/query_pages.hpp"
#include "cli/report.hpp"
#include "cli/run.hpp"
#include "io/file.hpp"
#include "io/result.hpp"
#include "search/verify.hpp"

namespace cinch::cli {
namespace {

/// A longer witness would scroll the verdict off a terminal.
constexpr std::size_t kScreenfulOfValues = 32;

class VerifyRun : public Run {
 public:
  explicit VerifyRun(const VerifyRequest& request)
      : Run(request.options.timeout), request_(request) {}

 private:
  void work() override {
    if (!request_.report_file.empty()) {
      VerifyPage page(request_.models, request_.property, request_.options);
      const auto held = lock();
      page_ = std::move(page);
    }
    Options options = request_.options;
    options.timeout -= seconds();
    options.interrupt = interrupt();
    options.on_progress = [this](const Progress& progress) {
      const auto held = lock();
      result_.progress = progress;
      if (page_) page_->note(progress, seconds());
    };
    options.on_warning = [this](std::string_view text) { say(fmt::format("warning: {}\n", text)); };
    if (request_.verbose) {
      options.on_log = [this](std::string_view text) {
        say(fmt::format("[{:7.3f} s] {}\n", seconds(), text));
      };
    }
    const auto on_loaded = [this](const Instance& instance) {
      if (!page_) return;
      VerifyPage::Subject subject(instance);
      const auto held = lock();
      page_->set(std::move(subject));
    };
    Answer result = verify(Submission(request_.models, request_.property), options, on_loaded);
    result.seconds = seconds();
    const auto held = lock();
    result_ = std::move(result);
  }

  bool report(Ending ending) override {
    if (ending != Ending::returned) {
      const bool late = ending == Ending::timed_out;
      result_ = {{.verdict = late ? Verdict::timed_out : Verdict::unknown,
                  .reason = late ? "" : "interrupted",
                  .progress = result_.progress,
                  .seconds = seconds()}};
    }
    const bool serialises = !request_.assignments_folder.empty();
    const bool serialised =
        !serialises || attempt([&] { write_assignment(request_.assignments_folder, result_); });
    const bool saved = request_.result_file.empty() ||
                       attempt([&] { write_result(request_.result_file, result_); });

    std::string answer = fmt::format("{}\n", verdict_name(result_.verdict));
    std::string note = summary(result_);
    if (request_.json) {
      answer = to_json(result_);
    } else if (const auto& witness = result_.witness; witness && !serialises) {
      std::size_t values = witness->inputs.size() + witness->outputs.size();
      for (const WeightTensor& tensor : result_.witness_weights) values += tensor.values.size();
      if (isatty(STDOUT_FILENO) == 0 || values <= kScreenfulOfValues) {
        answer += format_witness(result_) + format_weights(result_.witness_weights);
      } else if (!result_.witness_weights.empty()) {
        note += "The counterexample and its weights are long: use --json or a pipe to get them.\n";
      } else if (request_.result_file.empty()) {
        note += "The counterexample is long: use --result FILE, --json or a pipe to get it.\n";
      }
    }
    const bool printed = attempt([&] { print_answer(answer); });
    if (!as_expected())
      note += fmt::format("The verdict was expected to be {}.\n", verdict_name(*request_.expected));
    print_note(note);
    return (request_.report_file.empty() || attempt([&] { write_page(); })) && serialised &&
           saved && printed;
  }

  void write_page() {
    if (!page_)
      throw Error(request_.report_file + ": not written, since the run ended before it had begun");
    page_->write(result_, request_.report_file);
  }

  [[nodiscard]] bool as_expected() const override {
    return request_.expected.value_or(result_.verdict) == result_.verdict;
  }

  [[nodiscard]] std::string status() const override {
    return status_line(result_.progress, seconds());
  }

  void failed() override {
    if (!request_.result_file.empty()) write_error_result(request_.result_file);
  }

  const VerifyRequest& request_;
  std::optional<VerifyPage> page_;
  Answer result_{{.progress = {.stage = "loading"}}};
};

}  // namespace

void run_verify(const VerifyRequest& request) {
  const Options& options = request.options;
  for (const std::string& output : {request.result_file, request.report_file}) {
    for (const NamedModel& model : request.models) {
      check_output(output, {model.file.path, request.property, options.weights.lower,
                            options.weights.upper, options.merging.file});
    }
  }
  check_distinct(request.result_file, request.report_file);
  if (!request.assignments_folder.empty()) make_folder(request.assignments_folder);
  VerifyRun(request).execute();
}

}  // namespace cinch::cli
