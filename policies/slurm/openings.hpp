#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/model/shape.hpp"

namespace farm::policies {

/// What a node has free, or what a piece of a job needs of it.
struct Amounts {
  Milli gpus = 0;
  Milli cpus = 0;
  MiB memory = 0;

  static Amounts of(const Demand& demand) { return {demand.gpus(), demand.cpus, demand.memory}; }
  /// Without branches, since each comparison alone is hard to predict.
  bool hold(const Amounts& need) const {
    return ((gpus - need.gpus) | (cpus - need.cpus) | (memory - need.memory)) >= 0;
  }
  void operator+=(const Amounts& more) { *this = {gpus + more.gpus, cpus + more.cpus, memory + more.memory}; }
};

/// The times at which nodes gain room: releases, when running jobs reach their limits, and expiries, when intervals
/// that were set aside end. Each knows what its node then has free and how long it stays clear, so a search for a job's
/// earliest start need not look at the nodes.
class Openings {
 public:
  /// Of an interval, or of a job that asks how long a node is clear.
  static constexpr int no_owner = -1;

  struct Opening {
    SimTime time;
    int id;
    NodeId node;
  };
  /// What the node is like just after an opening.
  struct Room {
    Amounts free;
    SimTime until;  ///< As `clear_until`, with no owner.
  };
  /// In order of time.
  using List = std::vector<Opening>;
  using Cursor = List::const_iterator;
  /// Amounts, a length of time and its end, each rounded to 11 bits, so that one subtraction compares all five.
  using Digest = std::uint64_t;

  /// Each region has lists of its own. Most intervals should start within `window` of now.
  Openings(const Cluster& cluster, std::span<const int> region_by_node, int regions, SimTime window);

  /// Takes a piece until `end`, which may be `never`, or undoes that.
  void hold(const Piece& piece, SimTime end);
  void release(const Piece& piece, SimTime end);
  /// Keeps whole nodes of one region from `start` to `end`, for an advance reservation or for `no_owner`.
  void set_aside(std::span<const NodeId> nodes, SimTime start, SimTime end, int owner);
  /// Forgets all that was set aside.
  void clear(SimTime now);

  const Amounts& free_now(NodeId node) const { return nodes_[node].free; }
  /// Counts the releases up to that time as done.
  const Amounts& free_at(NodeId node, SimTime time) const;
  /// The first start among a node's intervals that last beyond `from`, those of the reservation `owner` apart.
  SimTime clear_until(NodeId node, SimTime from, int owner) const {
    SimTime until = always_clear;
    for (int place = nodes_[node].first_interval; place >= 0; place = intervals_[place].next) {
      const Interval& interval = intervals_[place];
      const bool is_in_the_way = interval.end > from && (owner == no_owner || interval.owner != owner);
      until = min_time(until, is_in_the_way ? interval.start : always_clear);
    }
    return until;
  }

  const Room& room_after(const Opening& opening) const { return rooms_[opening.id]; }
  const List& releases(int region) const { return regions_[region].releases; }
  const List& expiries(int region) const { return regions_[region].expiries; }
  /// The first that is later than `time`.
  static Cursor after(Cursor first, Cursor end, SimTime time);
  /// Of the need to have these amounts free, and to be clear from `start` to `end`.
  Digest digest(const Amounts& amounts, SimTime start, SimTime end) const;
  /// The first opening that may have that much free, and be clear both for as long and until as late. All that it
  /// passes fall short.
  Cursor find(Cursor first, Cursor end, Digest need) const;
  /// The same for up to 64 openings at once, as bits. This has no branch that would be hard to predict.
  std::uint64_t sift(std::span<const Opening> openings, Digest need) const;

 private:
  static constexpr SimTime always_clear = 2 * never;

  struct Interval {
    SimTime start;
    SimTime end;
    int owner;
    int next;  ///< On the same node, or -1.
  };
  struct Node {
    Amounts free;
    int region = 0;
    int first_interval = -1;
    List openings;
  };
  struct Region {
    List releases;
    List expiries;
  };

  Digest digest_of_times(SimTime start, SimTime end) const;
  const Amounts& free_before(NodeId node, Cursor next) const;
  Cursor find_release(NodeId node, SimTime time) const;
  int add(NodeId node, SimTime time);
  void list_added(List& list, SimTime time);
  void change_free(NodeId node, const Piece& piece, int sign, SimTime end);
  void set_until(const Opening& opening, SimTime until);

  std::vector<Node> nodes_;
  std::vector<Region> regions_;
  std::vector<Interval> intervals_;
  std::vector<NodeId> planned_nodes_;  ///< Those with intervals.
  std::vector<Room> rooms_;            ///< By id, as are the next two.
  std::vector<Digest> digests_;
  std::vector<int> pieces_;  ///< How many are released; 0 for an expiry.
  std::vector<int> spare_;
  List added_;      ///< Not yet in their region's list.
  SimTime now_{};   ///< As of the last `clear`.
  Amounts shifts_;  ///< The bits that a digest drops.
  std::int64_t time_shift_;
};

}  // namespace farm::policies
