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
  /// Takes from the space all that is free on the node now but is not in this room.
  void shrink_space(const Space& space, NodeId node, Trial& trial) const;

 private:
  int device_for(const Demand& demand) const;
};

/// What is free on one node, as a step function of time. Calls cost about one pass over the steps.
///
/// A step's *reach* is the most GPU capacity that one demand could get in it: all of its idle devices, or with none the
/// largest free share. That rules out most steps, so it is kept apart from the rest, which is the step's *row*.
class Timeline {
 public:
  /// A summary of the intervals in which the reach is at least some amount. As made, it rules out nothing.
  struct Holes {
    SimTime first = -never;    ///< When the first begins.
    SimTime longest{};         ///< Of those that end.
    SimTime endless = -never;  ///< When the one that does not end begins.

    bool rule_out(SimTime length, SimTime latest) const {
      return (length.count() <= longest.count() ? first.count() : endless.count()) > latest.count();
    }
  };
  /// The starts to try, and how long room must last.
  struct Query {
    SimTime length;
    SimTime from;
    SimTime latest;
    SimTime enough_until = never;  ///< No room is needed from then on.
  };

  /// All free. The type must outlive it.
  Timeline(const NodeType& type, bool with_shares);

  /// Takes (`sign` -1) or gives (+1) this node's part of a piece over an interval, and forgets all before `now`.
  void change(int sign, const Piece& piece, SimTime from, SimTime until, SimTime now);
  /// Whether this node's part of a piece is free at that time.
  bool is_free(const Piece& piece, SimTime time) const;
  void find_room(SimTime from, SimTime until, Room& room) const { intersect(step_at(from), until, room); }
  /// The first start at which a demand has room; `never` if there is none.
  SimTime earliest(const Demand& demand, const Query& query, Room& scratch) const;
  /// False if a demand that holds this piece over an interval would get the same devices again.
  bool may_have_lower_devices(const Demand& demand, const Piece& piece, SimTime from, SimTime until) const;
  Holes holes(Milli least_reach) const;
  /// The first change after that time, or `never`.
  SimTime next_change(SimTime time) const { return steps_[step_at(time) + 1].from; }

 private:
  struct Step {
    SimTime from;
    std::int32_t reach;
    std::int32_t row;
  };
  struct Totals {
    Milli cpus;
    MiB memory;
    int idle;

    bool operator==(const Totals&) const = default;
  };

  int step_at(SimTime time) const;
  std::uint64_t devices_of(const Piece& piece, int bank) const;
  /// Whether a demand has room over several steps just if enough of the same devices have room in each.
  bool masks_decide(const Demand& demand) const { return banks_ == 1 && demand.slots.width == 0; }
  std::uint64_t devices_with_room(const Demand& demand, int row) const;
  int last_obstacle(const Demand& demand, int first, int end) const;
  void intersect(int first, SimTime until, Room& room) const;
  void change_step(int sign, const Piece& piece, Step& step);
  int copy_row(int row);
  int split_at(SimTime time);
  void join_to_previous(int step);
  void erase(int first, int end);

  const NodeType* type_;
  std::ptrdiff_t banks_;
  std::ptrdiff_t tracked_;           ///< How many devices have entries: all or none.
  std::vector<Step> steps_;          ///< The last one, from `never`, only ends the others.
  std::vector<Totals> totals_;       ///< By row.
  std::vector<std::uint64_t> idle_;  ///< `banks_` masks a row.
  std::vector<FreeDevice> devices_;  ///< `tracked_` entries a row.
  std::vector<int> spare_rows_;
};

}  // namespace farm::policies
