#include "search/ranges/inquiry.hpp"

#include <algorithm>

#include "bound/assess.hpp"
#include "bound/execution.hpp"
#include "inn/graphs.hpp"
#include "numeric/random.hpp"
#include "query/cases.hpp"
#include "search/ranges/certify.hpp"
#include "search/session.hpp"
#include "search/solver.hpp"

namespace cinch {

void Inquiry::follow(const Lead& lead) {
  if (finished()) return;
  auto run = family.run(query, lead, kUnderflow<double>, runtime.deadline());
  if (!run || !run->replay.violates) return;
  if (run->replay.thin) {
    const Graph member = family.member(*run);
    Session session(member, query, lead.source->box.outer, options, runtime);
    session.offer({lead.source, lead.clause, run->replay.point.inputs});
    if (const auto& wider = session.witnesses.best(); wider && wider->violates)
      run->replay = *wider;
  }
  witness_ = std::move(run);
}

void Inquiry::hunt(std::span<const double> point) {
  constexpr int kMostLeads = 128;
  constexpr int kStarts = 6;
  const std::vector ranges(query.forms.size(), Interval::whole());
  const std::vector<Case> cases = CaseStream(query, ranges).next();
  Random random(options.seed);
  int leads = 0;
  for (int start = 0; start < (point.empty() && options.attack ? kStarts : 1); ++start) {
    for (const Case& source : cases) {
      std::vector<double> from = centre_of(source.box.outer);
      bool inside = true;
      for (std::size_t i = 0; i < from.size(); ++i) {
        const Interval side = source.box.outer[i];
        if (start > 0) from[i] = side.lo + (random.uniform() * side.width());
        if (point.empty()) continue;
        from[i] = std::clamp(point[i], side.lo, side.hi);
        inside = inside && std::abs(from[i] - point[i]) <= 1e-6 * (1 + side.magnitude());
      }
      for (Index clause = 0; inside && clause < source.clauses.size(); ++clause) {
        if (++leads > kMostLeads) return;
        follow({&source, clause, from});
      }
    }
  }
}

bool Inquiry::absorb(Result result) {
  const std::optional<Point>& best = result.witness ? result.witness : result.progress.best_point;
  if (result.verdict != Verdict::unsat && best) hunt(std::span(best->inputs).first(query.inputs));
  // Its points and margins are not the family's.
  progress_ = {.stage = std::move(result.progress.stage),
               .subproblems = progress_.subproblems + result.progress.subproblems,
               .open_subproblems = result.progress.open_subproblems};
  return result.verdict == Verdict::unsat;
}

bool Inquiry::refute(const Graph& graph, const Query& part, Method method, double seconds) {
  if (finished()) return false;
  Options chosen = options;
  chosen.method = method;
  Runtime threads(options.threads, runtime.deadline().within(seconds), runtime.device());
  return absorb(solve(graph, part, chosen, threads));
}

bool Inquiry::refute_fully(const Graph& graph, const IntervalNetwork* exact, const Query& part,
                           Method method) {
  if (exact == nullptr || (method != Method::automatic && method != Method::branch))
    return refute(graph, part, method);
  if (refute(graph, part, method, head_start(runtime.deadline()))) return true;
  if (finished()) return false;
  const ExactForm form = exact_form(*exact, part);
  const Options chosen{.memory = options.memory,
                       .method = Method::branch,
                       .attack = false,
                       .on_log = options.on_log};
  return absorb(solve(form.graph, form.query, chosen, runtime, {.may_split_inputs = false}));
}

Result Inquiry::conclude(bool proved, const char* reason) const {
  Result result{.interval_tensors = family.interval_tensors(), .progress = progress_};
  if (witness_) {
    result.verdict = Verdict::sat;
    result.arithmetic = arithmetic_of(family.graph().precision);
    result.witness = witness_->replay.point;
    result.witness_rounded = witness_->replay.rounded;
    result.witness_weights = family.changes(*witness_);
  } else if (proved) {
    result.verdict = Verdict::unsat;
    result.progress.open_subproblems = 0;
  } else if (runtime.deadline().interrupted()) {
    result.reason = "the run was interrupted";
  } else if (runtime.deadline().passed()) {
    result.verdict = Verdict::timed_out;
  } else {
    result.reason = reason;
  }
  return result;
}

}  // namespace cinch
