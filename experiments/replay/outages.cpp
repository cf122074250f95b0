#include "experiments/replay/outages.hpp"

#include <utility>

namespace farm::experiments {

Outages::Outages(const RunState& state, Listen listen)
    : failures_(state.find<Failures>()), listen_(std::move(listen)) {}

// Only failures and a desktop grid's owners withdraw anything, and no run has both.
Outages::Reason Outages::reason_for(const Piece& piece) const {
  if (failures_ == nullptr) return Reason::owner;
  return failures_->is_in_downtime(piece.node) ? Reason::downtime : Reason::fault;
}

void Outages::withdraw(const Piece& piece) {
  const Reason reason = reason_for(piece);
  withdrawn_[place_of(piece)] = {piece, reason};
  listen_(piece, reason, true);
}

void Outages::restore(const Piece& piece) {
  listen_(piece, withdrawn_.extract(place_of(piece)).mapped().second, false);
}

void Outages::review() {
  if (failures_ == nullptr || reviewed_changes_ == failures_->downtime_changes()) return;
  reviewed_changes_ = failures_->downtime_changes();
  for (auto& [place, outage] : withdrawn_) {
    auto& [piece, reason] = outage;
    if (reason == reason_for(piece)) continue;
    listen_(piece, std::exchange(reason, reason_for(piece)), false);
    listen_(piece, reason, true);
  }
}

}  // namespace farm::experiments
