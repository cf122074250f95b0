#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "engine/model/shape.hpp"

namespace farm {

/// Remembers when each shape last found no room, and which nodes have gained capacity lately. A shape that was refused
/// can only have come to fit through those nodes, so a long queue of unlike jobs need not search the cluster anew.
class Refusals {
 public:
  explicit Refusals(std::span<const Shape> shapes) : shapes_(shapes) {}

  void note_gain(NodeId first, int count) {
    if (count > remembered) {
      gains_ += remembered + 1;
      return;
    }
    for (NodeId node = first; node < first + count; ++node) gained_[gains_++ % remembered] = node;
  }

  /// Gives `search()`, which says whether the shape fits, and spares it where it can. `helps(node)` says whether the
  /// node has room for a piece of the shape.
  template <class Helps, class Search>
  bool fits(const Shape& shape, Helps helps, Search search) {
    const std::less<> precedes;
    if (precedes(&shape, shapes_.data()) || !precedes(&shape, shapes_.data() + shapes_.size())) return search();
    if (refused_at_.empty()) refused_at_.resize(shapes_.size());
    std::uint64_t& refused_at = refused_at_[&shape - shapes_.data()];
    bool fits = false;
    if (gains_ - refused_at > remembered) {
      fits = search();
    } else {
      std::uint64_t gain = refused_at;
      while (gain < gains_ && !helps(gained_[gain % remembered])) ++gain;
      fits = gain < gains_ && (shape.layouts.back().piece_count() == 1 || search());
    }
    if (!fits) refused_at = gains_;
    return fits;
  }

 private:
  static constexpr int remembered = 32;

  std::span<const Shape> shapes_;
  std::array<NodeId, remembered> gained_{};  ///< A ring.
  std::uint64_t gains_ = remembered + 1;     ///< So that 0 is too long ago.
  std::vector<std::uint64_t> refused_at_;    ///< By shape, in gains; made when first needed.
};

}  // namespace farm
