#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/model/space.hpp"

namespace farm::experiments {

/// Says what keeps a request from having room. It follows the run's changes to the space.
class RoomCheck {
 public:
  /// The space and the shapes outlive this. `withdrawal` is the cause to name for what effects have taken.
  RoomCheck(const Space& space, std::span<const Shape> shapes, std::string_view withdrawal);

  /// A job took (`sign` -1) or gave (1) a piece.
  void job_changed(const Piece& piece, int sign);
  /// The same for an effect.
  void effect_changed(const Piece& piece, int sign);

  /// The name of the first cause that applies, or nothing if the shape has room.
  std::optional<std::string_view> obstacle(ShapeId id);

 private:
  /// A request with less to ask for.
  struct Relaxed {
    Shape without_memory;
    Shape devices_only;
  };

  const Relaxed& relaxed(ShapeId id);
  /// In the cluster with the most, on the nodes that the shape accepts.
  Milli idle_for(const Shape& shape) const;

  const Space& space_;
  std::span<const Shape> shapes_;
  std::string_view withdrawal_;
  Space healthy_;  ///< As it would be if effects took nothing.
  int pieces_down_ = 0;
  std::vector<Milli> idle_by_type_;
  std::map<ShapeId, Relaxed> relaxed_;
};

}  // namespace farm::experiments
