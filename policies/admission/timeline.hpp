#pragma once

#include <cstdint>
#include <vector>

#include "engine/model/space.hpp"

namespace farm::policies {

/// What stays free on one node for the whole of an interval.
struct Room {
  const NodeType* type = nullptr;
  Milli cpus = 0;
  MiB memory = 0;
  std::vector<std::uint64_t> idle;  ///< By bank.
  std::vector<FreeDevice> devices;  ///< Empty if no job shares a device.

  bool holds(const Demand& demand) const;
  /// Puts a demand that it holds on its lowest devices with room, and appends the pieces.
  void take(NodeId node, const Demand& demand, Allocation& allocation);

 private:
  int device_for(const Demand& demand) const;
};

/// What is free on one node, as a step function of time. Calls cost about one pass over the steps.
class Timeline {
 public:
  struct Gap {
    SimTime from;
    SimTime until;
    Milli most_gpus;  ///< Free at any one moment of the interval asked about.
  };

  /// All free. The type must outlive it.
  Timeline(const NodeType& type, bool with_shares);

  /// Takes (`sign` -1) or gives (+1) this node's part of a piece over an interval, and forgets all before `now`.
  void change(int sign, const Piece& piece, SimTime from, SimTime until, SimTime now);
  /// Whether this node's part of a piece is free at that time.
  bool is_free(const Piece& piece, SimTime time) const;
  void find_room(SimTime from, SimTime until, Room& room) const { intersect(step_at(from), until, room); }
  /// The first start, from `from` to `latest`, at which a demand has room for `length`; `never` if there is none.
  SimTime earliest(const Demand& demand, SimTime length, SimTime from, SimTime latest, Room& scratch) const {
    const bool is_full_throughout =
        first_gpus_ < demand.gpus() && first_end_ > latest;  // Most nodes of a busy cluster.
    return is_full_throughout ? never : search(demand, length, from, latest, scratch);
  }
  /// An interval, widened for as long as `least_gpus` stay free on either side of it.
  Gap gap_around(SimTime from, SimTime until, Milli least_gpus) const;
  /// The first change after that time, or `never`.
  SimTime next_change(SimTime time) const { return end_of(step_at(time)); }

 private:
  struct Step {
    SimTime from;
    Milli gpus;
    Milli cpus;
    MiB memory;
  };

  int size() const { return static_cast<int>(steps_.size()); }
  SimTime end_of(int step) const { return step + 1 < size() ? steps_[step + 1].from : never; }
  int step_at(SimTime time) const;
  std::uint64_t devices_of(const Piece& piece, int bank) const;
  SimTime search(const Demand& demand, SimTime length, SimTime from, SimTime latest, Room& scratch) const;
  bool keeps_idle(int devices, int first, int end) const;
  void intersect(int first, SimTime until, Room& room) const;
  void change_step(int sign, const Piece& piece, int step);
  int split_at(SimTime time);
  void join_to_previous(int step);
  void erase(int first, int end);

  Milli first_gpus_;  ///< Copies from the first step, which spare most searches a look at the steps.
  SimTime first_end_ = never;
  const NodeType* type_;
  std::ptrdiff_t banks_;
  std::ptrdiff_t tracked_;           ///< How many devices have entries: all or none.
  std::vector<Step> steps_;          ///< The last one has no end.
  std::vector<std::uint64_t> idle_;  ///< `banks_` masks a step.
  std::vector<FreeDevice> devices_;  ///< `tracked_` entries a step.
};

}  // namespace farm::policies
