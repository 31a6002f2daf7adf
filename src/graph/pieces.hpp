// Where an activation's formula or curvature changes.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

#include "numeric/interval.hpp"

namespace cinch {

/// A `periodic` piece bends or jumps without end, and its formula takes any interval.
enum class Curvature : std::uint8_t { linear, convex, concave, periodic };

/// A piece starts where the one before it ends.
struct Piece {
  double end = kInfinity;
  Curvature curvature = Curvature::linear;
  bool owns_end = true;  ///< If not, the next piece gives the value at `end`.
};

class Pieces {
 public:
  constexpr Pieces(std::initializer_list<Piece> pieces) {
    for (const Piece& piece : pieces) pieces_[size_++] = piece;
  }

  [[nodiscard]] int size() const { return size_; }
  const Piece& operator[](int piece) const { return pieces_[piece]; }
  [[nodiscard]] Interval closure(int piece) const {
    return {piece == 0 ? -kInfinity : pieces_[piece - 1].end, pieces_[piece].end};
  }

  template <class T>
  [[nodiscard]] CINCH_HOST_DEVICE int containing(const T& x) const {
    int piece = 0;
    while (piece + 1 < size_ &&
           (pieces_[piece].owns_end ? x > T(pieces_[piece].end) : x >= T(pieces_[piece].end))) {
      ++piece;
    }
    return piece;
  }

 private:
  std::array<Piece, 3> pieces_{};
  int size_ = 0;
};

}  // namespace cinch
