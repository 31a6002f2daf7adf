#include "cli/study_run.hpp"

#include <fmt/format.h>

#include <array>
#include <set>
#include <utility>

#include "cli/console.hpp"
#include "cli/run.hpp"
#include "cli/study_report.hpp"
#include "cli/tally.hpp"
#include "io/file.hpp"
#include "io/result.hpp"
#include "jobs/diagnosis.hpp"

namespace cinch::cli {
namespace {

/// Only the first witnesses stay in memory, for the page.
constexpr std::size_t kWitnessesKept = 8;

class StudyRun : public Run {
 public:
  explicit StudyRun(const StudyRequest& request) : Run(kInfinity), request_(request) {}

 private:
  void work() override {
    StudySettings settings = request_.settings;
    settings.options.interrupt = interrupt();
    const Study& study = study_.emplace(std::move(settings));
    const SampleTask task = sample_task(study, request_.eps, request_.radius);
    prepare(study);
    for_each_sample(study, task, [&](SampleResult result) { record(std::move(result)); });
  }

  void prepare(const Study& study) {
    StudyReport report{request_, study, initial_results(study)};
    say(clean_accuracy(report) + '\n');
    report.doubt = diagnose(study);
    if (report.doubt) say(fmt::format("warning: {}\n", *report.doubt));
    if (!request_.report_file.empty()) report.provenance = provenance_of(report);
    if (!request_.witness_folder.empty()) {
      make_folder(request_.witness_folder);
      check_writable(witness_file(0));
      // An earlier run's witness must not pass for one of this run.
      for (std::size_t sample = 0; sample < study.data().size(); ++sample)
        std::filesystem::remove(witness_file(sample));
    }
    const auto held = lock();
    tally_.start(0, study.correct_count(), seconds());
    report_.emplace(std::move(report));
  }

  [[nodiscard]] std::filesystem::path witness_file(std::size_t sample) const {
    return std::filesystem::path(request_.witness_folder) /
           fmt::format("{}.result", study_->data().first_row + sample);
  }

  void record(SampleResult result) {
    if (result.witness && !request_.witness_folder.empty())
      write_result(witness_file(result.sample),
                   {{.verdict = Verdict::sat, .witness = result.witness}});
    const auto held = lock();
    std::vector<SampleResult>& results = report_->results;
    ++counts_.at(static_cast<std::size_t>(result.status));
    if (result.witness) kept_.insert(result.sample);
    results[result.sample] = std::move(result);
    if (kept_.size() > kWitnessesKept)
      results[kept_.extract(*kept_.rbegin()).value()].witness.reset();
    if (tally_.advance(seconds()) && !on_terminal()) print_note(progress(false) + '\n');
  }

  [[nodiscard]] std::string progress(bool with_bar) const {
    const auto [verified, falsified, undecided] = counts_;
    return tally_.line(seconds(), with_bar) +
           (request_.eps ? fmt::format(": {} verified, {} falsified, {} undecided", verified,
                                       falsified, undecided)
                         : fmt::format(": {} closed, {} open", verified, undecided));
  }

  bool report(Ending /*ending*/) override {
    if (!report_) throw Error("the run was stopped before its files had been read");
    report_->seconds = seconds();
    const auto save = [](const std::string& file, const std::function<void()>& write) {
      return file.empty() || attempt(write);
    };
    bool good = save(request_.csv_file, [&] { write_file(request_.csv_file, to_csv(*report_)); });
    good = save(request_.report_file, [&] { write_page(*report_, request_.report_file); }) && good;
    good = attempt([&] { print_answer(request_.json ? to_json(*report_) : to_text(*report_)); }) &&
           good;
    print_note(summary(*report_));
    if (*interrupt()) print_note("The run was interrupted; samples it did not finish stay open.\n");
    return good;
  }

  [[nodiscard]] std::string status() const override {
    return report_ ? progress(true) : fmt::format("{:.1f} s  loading", seconds());
  }

  const StudyRequest& request_;
  std::optional<Study> study_;  ///< The other hooks read it only through the report.
  std::optional<StudyReport> report_;
  Tally tally_;
  std::array<std::size_t, 3> counts_{};
  std::set<std::size_t> kept_;
};

}  // namespace

void run_study(const StudyRequest& request) {
  const StudySettings& settings = request.settings;
  for (const std::string& output : {request.csv_file, request.report_file})
    check_output(output, {settings.model.path, settings.files.data, settings.files.labels});
  check_distinct(request.csv_file, request.report_file);
  StudyRun(request).execute();
}

}  // namespace cinch::cli
