#pragma once

#include <functional>
#include <map>
#include <tuple>

#include "analysis/report/schedule.hpp"
#include "engine/effects/failures/failures.hpp"

namespace farm::experiments {

/// The pieces that a run's effects have withdrawn, each with its reason.
///
/// A node stays withdrawn if a downtime begins or ends while it is under repair. That counts as the end of one outage
/// and the beginning of another.
class Outages {
 public:
  using Reason = analysis::Schedule::Outage;
  using Listen = std::function<void(const Piece&, Reason, bool begins)>;
  /// Tells apart the pieces that are withdrawn at one time.
  using Place = std::tuple<NodeId, int, std::uint64_t>;

  Outages(const RunState& state, Listen listen);

  static Place place_of(const Piece& piece) { return {piece.node, piece.bank, piece.devices}; }

  void withdraw(const Piece& piece);
  void restore(const Piece& piece);
  /// Finds the pieces whose reason has changed. Call it after the events of each moment.
  void review();

 private:
  Reason reason_for(const Piece& piece) const;

  const Failures* failures_;
  Listen listen_;
  std::map<Place, std::pair<Piece, Reason>> withdrawn_;
  std::int64_t reviewed_changes_ = 0;
};

}  // namespace farm::experiments
