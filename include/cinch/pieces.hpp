// One query as pieces, for runs on several machines.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cinch/loaded_model.hpp"

namespace cinch {

/// A part of one query. The default one is all of it.
struct QueryPiece {
  std::string bytes;  ///< Only this version of Cinch can read them.
  /// The seconds that its run should get before it is cut short. Infinite if it cannot be divided.
  double patience = 0;
};

struct PieceResult {
  /// A witness violates the whole property. `unsat` is about the piece alone.
  Answer answer;
  /// Not empty exactly if the time limit or the interrupt cut the run short. Then every
  /// counterexample in the piece lies in one of these, and the verdict says nothing.
  std::vector<QueryPiece> rest;
};

/// Decides a piece, or divides what is left of it into at most `parts`. The query is `unsat` once
/// the first piece, and in turn every piece that is left, has come out `unsat` or been divided.
///
/// All runs must have the same models, property, arithmetic and weights.
[[nodiscard]] PieceResult verify_piece(const Models& models, const Specification& property,
                                       const QueryPiece& piece, std::size_t parts,
                                       const Options& options = {});

}  // namespace cinch
