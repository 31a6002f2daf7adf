#include "jobs/robustness.hpp"

#include <algorithm>
#include <utility>

#include "bound/runtime.hpp"

namespace cinch {

std::vector<SampleResult> initial_results(const Study& study) {
  std::vector<SampleResult> results;
  results.reserve(study.data().size());
  for (std::size_t sample = 0; sample < study.data().size(); ++sample) {
    results.push_back(
        study.correct(sample)
            ? SampleResult{.sample = sample, .reason = "the run was interrupted"}
            : SampleResult{.sample = sample, .status = Status::misclassified, .upper = 0});
  }
  return results;
}

void for_each_sample(const Study& study, const SampleTask& task,
                     const std::function<void(SampleResult)>& done) {
  std::vector<std::size_t> samples;
  for (std::size_t sample = 0; sample < study.data().size(); ++sample) {
    if (study.correct(sample)) samples.push_back(sample);
  }
  const Options& options = study.settings().options;
  // A device takes many more threads than there are cores, and the samples' own work needs cores.
  const backend::Device* const device = backend::open_device(options.device);
  const int at_once = device != nullptr ? threads_for(0, nullptr) : 0;
  run_in_pool(samples.size(), threads_for(options.threads, device), at_once,
              [&](std::size_t i, const Share& share) {
                const Deadline clock(kInfinity, options.interrupt);
                if (clock.interrupted()) return;
                SampleResult result = task(samples[i], share);
                result.seconds = clock.elapsed();
                done(std::move(result));
              });
}

SampleResult decide_sample(const Study& study, std::size_t sample, Interval radius,
                           const Share& share) {
  const Options& options = study.settings().options;
  Runtime runtime(share, Deadline(options.timeout, options.interrupt),
                  backend::open_device(options.device));
  Result answer =
      study.decide(study.encoder().query(sample, study.settings().norm, radius), options, runtime);
  SampleResult result{.sample = sample};
  if (answer.verdict == Verdict::unsat) {
    result.status = Status::verified;
  } else if (answer.verdict == Verdict::sat) {
    result.status = Status::falsified;
    set_witness(study, std::move(*answer.witness), result);
  } else {
    result.reason = answer.verdict == Verdict::timed_out ? "time ran out" : answer.reason;
  }
  return result;
}

void set_witness(const Study& study, Point witness, SampleResult& result) {
  const Ball around = study.encoder().ball(result.sample, study.settings().norm, 0);
  result.upper = around.distance(witness.inputs).hi;
  result.witness_class = predicted_class(witness.outputs, study.data().labels[result.sample]);
  result.witness = std::move(witness);
}

std::size_t count(std::span<const SampleResult> results, Status status) {
  return std::ranges::count(results, status, &SampleResult::status);
}

}  // namespace cinch
