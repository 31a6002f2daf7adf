// Data sets and lists of instances.
#include "bindings/call.hpp"
#include "cli/data_values.hpp"
#include "jobs/batch.hpp"
#include "jobs/diagnosis.hpp"
#include "jobs/radius.hpp"

namespace cinch::python {
namespace {

StudySettings take_settings(Call& call) {
  StudySettings settings;
  Preprocessing& steps = settings.preprocessing;
  call.take_engine_options(settings.options);
  call.take("norm", settings.norm, cli::parse_norm);
  call.take("scale", steps.scale, cli::parse_scale);
  call.take("valid_range", steps.valid, cli::parse_valid_range);
  call.take("mean", steps.mean, cli::parse_numbers);
  call.take("std", steps.deviation, cli::parse_numbers);
  call.take("layout", steps.layout, cli::parse_layout);
  return settings;
}

nb::dict record_of(const SampleResult& result, Index predicted) {
  nb::dict record;
  record["status"] = static_cast<int>(result.status);
  record["pending"] = result.status == Status::undecided;
  record["predicted"] = predicted == kNoIndex ? -1 : std::int64_t{predicted};
  record["lower"] = result.lower;
  record["upper"] = result.upper;
  record["seconds"] = result.seconds;
  record["witness"] = result.witness ? to_dict(*result.witness) : nb::dict();
  record["reason"] = to_str(result.reason);
  return record;
}

/// The data and the labels are .npy files. With the option `eps` this is `robust`, and without it
/// `radius`. Returns a record for each sample, and any doubt about the preprocessing.
nb::tuple run_study(const ModelFile& model, const nb::bytes& data, const nb::bytes& labels,
                    const nb::dict& given, bool solve, nb::handle should_stop) {
  Call call(given, should_stop);
  StudySettings settings = take_settings(call);
  settings.model = model;
  settings.files = {.data = "data",
                    .labels = "labels",
                    .contents = DataFiles::Contents{to_string(data), to_string(labels)}};
  std::optional<Interval> eps;
  RadiusSettings radius;
  call.take("eps", eps, cli::parse_eps);
  if (!eps) {
    call.take("tolerance", radius.tolerance, cli::parse_tolerance);
    call.take("max_eps", radius.limit, cli::parse_limit);
  }

  std::optional<Study> study;
  std::vector<SampleResult> results;
  const std::optional<std::string> doubt = call.run([&] {
    study.emplace(std::move(settings));
    const SampleTask task = sample_task(*study, eps, radius);
    results = initial_results(*study);
    if (solve) {
      for_each_sample(*study, task,
                      [&](SampleResult result) { results[result.sample] = std::move(result); });
    }
    return diagnose(*study);
  });
  nb::list records;
  for (const SampleResult& result : results)
    records.append(record_of(result, study->prediction(result.sample)));
  return nb::make_tuple(records, doubt);
}

/// It holds its folder's lock until it is closed.
class OpenBatch {
 public:
  OpenBatch(const nb::str& list, const nb::str& folder, const nb::str& program, bool resume,
            const nb::dict& given)
      : call_(given) {
    BatchSettings settings{.list = to_path(list),
                           .folder = to_path(folder),
                           .program = to_path(program),
                           .resume = resume,
                           .interrupt = call_.interrupt()};
    call_.take_run_options(settings);
    call_.take("units", settings.units, cli::parse_units);
    call_.take("jobs", settings.at_once, cli::parse_count);
    call_.supervise([&] { batch_.emplace(std::move(settings)); });
  }

  void run() {
    call_.supervise([&] { batch_.value().run([](const BatchRow&) {}); });
  }
  [[nodiscard]] std::vector<std::size_t> pending() const { return batch_.value().pending(); }
  void record(std::size_t row, const std::string& text, double seconds, const nb::str& note) {
    batch_.value().record(row, text, seconds, to_path(note));
  }
  void close() {
    batch_.value().finish();
    batch_.reset();
  }

  [[nodiscard]] nb::tuple instance(std::size_t row) const {
    nb::list models;
    for (const auto& [network, file] : batch_.value().models(row))
      models.append(nb::make_tuple(network, ModelFile(file)));
    return nb::make_tuple(models, Specification(batch_->property(row)),
                          batch_->rows()[row].timeout);
  }

  [[nodiscard]] nb::list rows() const {
    nb::list rows;
    for (const BatchRow& row : batch_.value().rows()) {
      rows.append(nb::make_tuple(to_str(row.model), to_str(row.property), row.result, row.seconds,
                                 to_str(row.note)));
    }
    return rows;
  }

 private:
  Call call_;
  std::optional<Batch> batch_;
};

}  // namespace

void bind_jobs(nb::module_& module) {
  const nb::arg any;
  module.def("study", run_study, any, any, any, any, any, nb::arg().none());
  nb::class_<OpenBatch>(module, "Batch")
      .def(nb::init<const nb::str&, const nb::str&, const nb::str&, bool, const nb::dict&>())
      .def_prop_ro("rows", &OpenBatch::rows)
      .def_prop_ro("pending", &OpenBatch::pending)
      .def("instance", &OpenBatch::instance)
      .def("record", &OpenBatch::record)
      .def("run", &OpenBatch::run)
      .def("close", &OpenBatch::close);
}

}  // namespace cinch::python
