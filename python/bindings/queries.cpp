// Single questions: verdicts, ranges and hulls.
#include <cmath>
#include <map>

#include "bindings/call.hpp"
#include "cinch/hull.hpp"
#include "cinch/pieces.hpp"
#include "io/result.hpp"

namespace cinch::python {
namespace {

Models to_models(nb::handle given) {
  if (nb::isinstance<LoadedModel>(given)) return nb::cast<LoadedModel>(given);
  std::vector<NamedModel> models;
  for (auto& [name, file] : nb::cast<std::vector<std::pair<std::string, ModelFile>>>(given))
    models.push_back({std::move(name), std::move(file)});
  return models;
}

nb::list witnesses_of(std::span<const Answer> answers) {
  nb::list witnesses;
  for (const Answer& answer : answers) {
    if (!answer.witness) continue;
    nb::dict witness = to_dict(*answer.witness);
    witness["rounded"] = answer.witness_rounded;
    witness["weights"] = to_dict(answer.witness_weights);
    witness["tensors"] = to_dict(answer.assignment);
    witnesses.append(witness);
  }
  return witnesses;
}

nb::dict record_of(const Answer& answer) {
  nb::dict record;
  record["verdict"] = verdict_name(answer.verdict);
  record["arithmetic"] = cli::arithmetic_name(answer.arithmetic);
  record["witnesses"] = witnesses_of({&answer, 1});
  record["reason"] = to_str(answer.reason);
  record["proven_margin"] = answer.progress.proven_margin;
  record["best_margin"] = answer.progress.best_margin;
  record["subproblems"] = answer.progress.subproblems;
  return record;
}

/// Returns the time limit.
double check_options(const nb::dict& given) {
  Call call(given);
  const Options options = call.take_options();
  call.reject_others();
  return options.timeout;
}

nb::dict run_verify(nb::handle named, const Specification& property, const nb::dict& given) {
  Call call(given);
  const Options options = call.take_options();
  const Models models = to_models(named);
  return record_of(call.run([&] { return verify(models, property, options); }));
}

nb::dict run_piece(nb::handle named, const Specification& property, const nb::bytes& bytes,
                   std::size_t parts, const nb::dict& given, nb::handle should_stop) {
  Call call(given, should_stop);
  const Options options = call.take_options();
  const Models models = to_models(named);
  const QueryPiece piece{to_string(bytes)};
  const auto [answer, rest] =
      call.run([&] { return verify_piece(models, property, piece, parts, options); });
  nb::list pieces;
  for (const QueryPiece& left : rest)
    pieces.append(nb::make_tuple(to_bytes(left.bytes), left.patience));
  nb::dict record = record_of(answer);
  record["rest"] = pieces;
  return record;
}

nb::list find_more(nb::handle named, const Specification& property, const Array<double>& first,
                   std::size_t count, const nb::dict& given) {
  Call call(given);
  const Options options = call.take_options();
  const Models models = to_models(named);
  return witnesses_of(call.run([&] {
    return more_witnesses(models, property, {first.data(), first.size()}, count, options);
  }));
}

/// The text of the result file, and why there is no answer.
nb::tuple result_file(nb::handle named, const Specification& property, const nb::dict& given,
                      nb::handle should_stop) {
  Call call(given, should_stop);
  const Options options = call.take_options();
  const Models models = to_models(named);
  const Answer answer = call.run([&] { return verify(models, property, options); });
  return nb::make_tuple(to_str(format_result(answer)), to_str(answer.reason));
}

nb::dict run_bounds(const LoadedModel& model, const Specification& region, const nb::dict& given) {
  Call call(given);
  BoundsOptions options{call.take_options()};
  call.take("gap", options.gap, cli::parse_gap);
  const Bounds found = call.run([&] { return bounds(model, region, options); });

  nb::dict record;
  const auto column = [&](const char* name, const auto& cell) {
    nb::list cells;
    for (const OutputRange& output : found.outputs) cells.append(cell(output));
    record[name] = cells;
  };
  std::map<const std::vector<double>*, nb::object> inputs;
  const auto attained = [&](const char* value, const char* place, auto end) {
    column(value,
           [&](const OutputRange& output) { return output.*end ? (output.*end)->value : NAN; });
    column(place, [&](const OutputRange& output) -> nb::object {
      if (!(output.*end)) return nb::none();
      nb::object& array = inputs[(output.*end)->inputs.get()];
      if (!array.is_valid()) array = to_array(*(output.*end)->inputs);
      return array;
    });
  };
  column("lower", [](const OutputRange& output) { return output.proven.lower; });
  column("upper", [](const OutputRange& output) { return output.proven.upper; });
  column("closed", [](const OutputRange& output) { return output.closed; });
  attained("least", "least_at", &OutputRange::least);
  attained("greatest", "greatest_at", &OutputRange::greatest);
  record["arithmetic"] = cli::arithmetic_name(found.arithmetic);
  record["seconds"] = found.seconds;
  return record;
}

/// Before and after, each as the lower ends and then the upper ones.
nb::tuple ends_of(std::span<const Narrowed> neurons) {
  const auto ends = [&](Narrowed::Range Narrowed::* when) {
    std::vector<double> values;
    for (const Narrowed& neuron : neurons) values.push_back((neuron.*when).lower);
    for (const Narrowed& neuron : neurons) values.push_back((neuron.*when).upper);
    return to_array(std::move(values), std::vector<std::int64_t>{2, std::ssize(neurons)});
  };
  return nb::make_tuple(ends(&Narrowed::before), ends(&Narrowed::after));
}

nb::dict run_tighten(const LoadedModel& model, const Specification& property,
                     const nb::dict& given) {
  Call call(given);
  TightenOptions options{.interrupt = call.interrupt()};
  call.take_run_options(options);
  call.take("rounds", options.rounds, cli::parse_count_or_zero);
  call.take("clause", options.clause, cli::parse_count);
  const TightenResult found = call.run([&] { return tighten(model, property, options); });

  nb::list clauses;
  for (const TightenedClause& clause : found.clauses) {
    nb::list layers;
    for (const TightenedLayer& layer : clause.layers)
      layers.append(nb::make_tuple(to_str(layer.feeds), ends_of(layer.neurons)));
    nb::dict record;
    record["number"] = clause.number;
    record["text"] = to_str(clause.text);
    record["empty"] = clause.empty;
    record["margin"] = clause.margin;
    record["inputs"] = clause.empty ? nb::tuple() : ends_of(clause.inputs);
    record["layers"] = layers;
    clauses.append(record);
  }
  nb::dict record;
  record["clauses"] = clauses;
  record["finished"] = found.status == TightenResult::Status::finished;
  record["arithmetic"] = cli::arithmetic_name(found.arithmetic);
  record["seconds"] = found.seconds;
  return record;
}

nb::dict run_hull(const Rows& polytope, std::string_view activation, const Rows& pieces,
                  std::optional<double> alpha, bool plain, std::vector<int> order, bool volume) {
  const HullOptions options{
      .alpha = alpha, .plain = plain, .order = std::move(order), .estimate_volume = volume};
  const bool extreme = activation == "max" || activation == "min";
  if (pieces.size() != (extreme ? 2 : 0))
    throw Error("max and min take two pieces, and no other activation takes any");
  const Hull hull = Call().run([&] {
    if (!extreme) return activation_hull(polytope, activation, options);
    return two_piece_hull(polytope, activation == "max" ? Extreme::max : Extreme::min, pieces[0],
                          pieces[1], options);
  });
  nb::dict record;
  record["rows"] = hull.rows;
  record["inputs"] = hull.inputs;
  record["outputs"] = hull.outputs;
  record["volume"] = hull.volume;
  return record;
}

}  // namespace

void bind_queries(nb::module_& module) {
  const nb::arg any;
  const auto optional = nb::arg().none();
  module.def("check_options", check_options);
  module.def("verify", run_verify);
  module.def("verify_piece", run_piece, any, any, any, any, any, optional);
  module.def("more_witnesses", find_more);
  module.def("result_file", result_file, any, any, any, optional);
  module.def("bounds", run_bounds);
  module.def("tighten", run_tighten);
  module.def("hull", run_hull, any, any, any, optional, any, any, any);
}

}  // namespace cinch::python
