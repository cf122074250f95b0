#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/report/schedule.hpp"
#include "engine/model/space.hpp"

namespace farm::experiments {

/// Says what keeps a request from having room. It follows the run's changes to the space.
class RoomCheck {
 public:
  /// The space and the shapes outlive this.
  RoomCheck(const Space& space, std::span<const Shape> shapes);

  /// A job took (`sign` -1) or gave (1) a piece.
  void job_changed(const Piece& piece, int sign);
  /// The same for an outage.
  void outage_changed(const Piece& piece, analysis::Schedule::Outage reason, int sign);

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
  Space healthy_;    ///< As it would be without outages.
  Space faultless_;  ///< As it would be with planned downtime alone.
  int pieces_down_ = 0;
  bool has_owners_ = false;
  std::vector<Milli> idle_by_type_;
  std::map<ShapeId, Relaxed> relaxed_;
};

}  // namespace farm::experiments
