#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "policies/admission/reservation_plan.hpp"
#include "policies/admission/timeline.hpp"

namespace farm::policies {
namespace {

/// A timeline for each node.
///
/// A reservation was the earliest when it was last checked, so a better one must use something given back since. A log
/// of those gaps spares most reservations a search.
class DevicePlan final : public ReservationPlan {
 public:
  explicit DevicePlan(const View& view)
      : view_(view), reserved_(view.cluster().node_count()), freed_(view.cluster().node_count()) {
    bool with_shares = false;
    for (const Shape& shape : view.shapes()) {
      for (const Layout& layout : shape.layouts) with_shares = with_shares || layout.rest.demand.is_share();
    }
    for (const Cluster::Stretch& stretch : view.cluster().stretches()) {
      timelines_.insert(timelines_.end(), stretch.count, Timeline(view.cluster().types()[stretch.type], with_shares));
    }
  }

  bool is_free(std::span<const Piece> pieces) override {
    // Workers may share a device, so each piece is tried together with those before it.
    const SimTime now = view_.now();
    std::size_t taken = 0;
    for (; taken < pieces.size(); ++taken) {
      const Piece& piece = pieces[taken];
      const auto first = timelines_.begin() + piece.node;
      if (!std::all_of(first, first + piece.nodes, [&](const Timeline& on) { return on.is_free(piece, now); })) break;
      if (pieces.size() == 1) return true;
      hold({&piece, 1}, now + SimTime{1});
    }
    change(+1, pieces.first(taken), now, now + SimTime{1});
    return taken == pieces.size();
  }

  void hold(std::span<const Piece> pieces, SimTime until) override { change(-1, pieces, view_.now(), until); }
  void release(std::span<const Piece> pieces, SimTime until) override {
    change(+1, pieces, view_.now(), until);
    note_freed(pieces, view_.now(), until);
  }
  void withdraw(const Piece& piece) override { hold({&piece, 1}, never); }
  void restore(const Piece& piece) override { release({&piece, 1}, never); }

  bool reserve(Reservation& reservation, SimTime latest) override {
    search(reservation, view_.now(), latest);
    if (reservation.start == never) return false;
    enter(-1, reservation);
    reservation.checked = clock_;
    return true;
  }

  bool improve(Reservation& reservation) override {
    const auto is_freed = [&](const Piece& piece) { return freed_[piece.node] > reservation.checked; };
    const bool lifted = std::any_of(reservation.allocation.begin(), reservation.allocation.end(), is_freed);
    if (lifted) enter(+1, reservation);
    const Opening opening = opening_for(reservation);
    reservation.checked = clock_;
    if (!lifted) {
      if (opening.start == never) return false;
      enter(+1, reservation);
    }
    const SimTime old_start = reservation.start;
    old_.swap(reservation.allocation);
    if (is_one_piece(*reservation.shape) && opening.node != most_nodes) {
      reservation.start = opening.start;
      reservation.allocation.clear();
      put_on(opening.node, reservation.shape->layouts.front().rest.demand, 1, reservation);
    } else {
      search(reservation, opening.start, old_start);
    }
    enter(-1, reservation);
    if (reservation.start == old_start && reservation.allocation == old_) return false;
    note_freed(old_, old_start, old_start + reservation.length);
    reservation.checked = clock_;
    return true;
  }

  void cancel(const Reservation& reservation) override {
    enter(+1, reservation);
    note_freed(reservation.allocation, reservation.start, reservation.end());
  }

  const Allocation* place(Dispatcher& dispatcher, JobId job, SimTime length) override {
    const Space& space = view_.space();
    const std::vector<Layout>& layouts = view_.shape_of(job).layouts;
    const auto has_chance = [&](const Layout& layout) {
      return space.fits(layout) && (layout.whole.count > 0 ? may_start(layout.whole, layout.whole.count, length)
                                                           : may_start(layout.rest, fewest_nodes(layout.rest), length));
    };
    if (std::none_of(layouts.begin(), layouts.end(), has_chance)) return nullptr;
    const SimTime now = view_.now();
    Trial trial = dispatcher.actions().trial();
    for (NodeId node = 0; node < std::ssize(timelines_); ++node) {
      if (reserved_[node] == 0 || (space.node(node).gpus == 0 && space.idle_means_empty())) continue;
      timelines_[node].find_room(now, now + length, room_);
      shrink_to_room(node, trial);
    }
    return dispatcher.place(job);
  }

 private:
  struct Opening {
    SimTime start = never;
    NodeId node = most_nodes;
  };

  static bool is_one_piece(const Shape& shape) {
    return shape.layouts.size() == 1 && shape.layouts.front().piece_count() == 1;
  }

  static bool suits(const Pieces& pieces, TypeId type) {
    return std::find(pieces.types.begin(), pieces.types.end(), type) != pieces.types.end();
  }

  /// Calls `visit(node)` on the nodes that could hold one of the pieces, in order, until it returns true.
  template <class Visit>
  void find_node(const Pieces& pieces, Visit visit) const {
    for (const Cluster::Stretch& stretch : view_.cluster().stretches()) {
      if (!suits(pieces, stretch.type)) continue;
      for (NodeId node = stretch.first; node < stretch.first + stretch.count; ++node) {
        if (visit(node)) return;
      }
    }
  }

  void change(int sign, std::span<const Piece> pieces, SimTime from, SimTime until) {
    for (const Piece& piece : pieces) {
      for (NodeId node = piece.node; node < piece.node + piece.nodes; ++node) {
        timelines_[node].change(sign, piece, from, until, view_.now());
      }
    }
  }
  void enter(int sign, const Reservation& reservation) {
    change(sign, reservation.allocation, reservation.start, reservation.end());
    for (const Piece& piece : reservation.allocation) reserved_[piece.node] -= sign;
  }

  void note_freed(std::span<const Piece> pieces, SimTime from, SimTime until) {
    if (until <= view_.now()) return;
    const std::ptrdiff_t kept = 4096 + std::ssize(timelines_);
    if (std::ssize(gaps_) > 2 * kept) gaps_.erase(gaps_.begin(), gaps_.end() - kept);
    const Milli least_use = view_.space().idle_means_empty() ? 1 : 0;
    for (const Piece& piece : pieces) {
      for (NodeId node = piece.node; node < piece.node + piece.nodes; ++node) {
        gaps_.emplace_back(node, timelines_[node].gap_around(std::max(from, view_.now()), until, least_use));
        freed_[node] = ++clock_;
      }
    }
  }

  /// The earliest room for any one piece of a job in what has been freed since its last check, if that could be of use.
  /// If the log does not go back that far, it is now, on no particular node.
  Opening opening_for(const Reservation& reservation) {
    const std::int64_t unseen = clock_ - reservation.checked;
    if (unseen > std::ssize(gaps_)) return {view_.now()};
    Opening best;
    for (const Layout& layout : reservation.shape->layouts) {
      for (const Pieces* pieces : {&layout.whole, &layout.rest}) {
        if (pieces->count == 0) continue;
        // On its own nodes a gap may be of use together with what the job itself holds.
        for (const Piece& own : reservation.allocation) {
          if (freed_[own.node] > reservation.checked) try_opening(reservation, *pieces, own.node, view_.now(), best);
        }
        const Milli gpus = pieces->demand.gpus();
        for (const auto& [node, gap] : std::span(gaps_).last(unseen)) {
          if (gap.most_gpus < gpus || gap.from > reservation.start || gap.until - gap.from < reservation.length)
            continue;
          try_opening(reservation, *pieces, node, std::max(gap.from, view_.now()), best);
        }
      }
    }
    return best;
  }

  void try_opening(const Reservation& reservation, const Pieces& pieces, NodeId node, SimTime from, Opening& best) {
    const NodeId last_tie = is_one_piece(*reservation.shape) ? reservation.allocation.front().node : most_nodes;
    const SimTime latest =
        std::min(best.start - SimTime{node >= best.node}, reservation.start - SimTime{node > last_tie});
    if (from > latest || !suits(pieces, view_.cluster().type_id(node))) return;
    const SimTime start = timelines_[node].earliest(pieces.demand, reservation.length, from, latest, room_);
    if (start != never) best = {start, node};
  }

  /// False if too few nodes keep room for these pieces from now for `length`. Far cheaper than a trial.
  bool may_start(const Pieces& pieces, int nodes, SimTime length) {
    const SimTime now = view_.now();
    const auto completes = [&](NodeId node) {
      return timelines_[node].earliest(pieces.demand, length, now, now, room_) == now && --nodes == 0;
    };
    return std::any_of(pieces.types.begin(), pieces.types.end(),
                       [&](TypeId type) { return view_.space().find_node(type, pieces.demand.gpus(), completes); });
  }

  /// Sets the start and the allocation to the earliest from `from` to `latest`; the start is `never` if there is none.
  void search(Reservation& reservation, SimTime from, SimTime latest) {
    reservation.start = never;
    candidate_.length = reservation.length;
    int fewest = 0;
    for (const Layout& layout : reservation.shape->layouts) {
      if (!search(layout, from, std::min(latest, reservation.start))) continue;
      if (candidate_.start == reservation.start &&
          (layout.piece_count() > fewest || candidate_.allocation.front().node > reservation.allocation.front().node)) {
        continue;
      }
      fewest = layout.piece_count();
      reservation.start = candidate_.start;
      reservation.allocation.swap(candidate_.allocation);
    }
  }

  /// The same for one layout, into `candidate_`.
  bool search(const Layout& layout, SimTime from, SimTime latest) {
    if (layout.piece_count() == 1 && layout.rest.count == 1) return search_one(layout.rest, from, latest);
    whole_starts_.assign(timelines_.size(), -never);
    rest_starts_.assign(timelines_.size(), -never);
    const int rest_nodes = layout.rest.count == 0 ? 0 : layout.whole.count + fewest_nodes(layout.rest);
    for (SimTime start = from; start <= latest && start < never;) {
      SimTime bound = when_enough(layout.whole, layout.whole.count, start, latest, whole_starts_);
      if (bound == start) bound = when_enough(layout.rest, rest_nodes, start, latest, rest_starts_);
      if (bound > start) {
        start = bound;
      } else if (lay_out(layout, start)) {
        return true;
      } else {
        start = next_change(layout.rest, start);
      }
    }
    return false;
  }

  /// The same for one piece. Each node need only beat the best so far.
  bool search_one(const Pieces& piece, SimTime from, SimTime latest) {
    Opening best;
    find_node(piece, [&](NodeId node) {
      const SimTime start = timelines_[node].earliest(piece.demand, candidate_.length, from, latest, room_);
      if (start == never) return false;
      best = {start, node};
      latest = start - SimTime{1};
      return start == from;
    });
    if (best.start == never) return false;
    candidate_.start = best.start;
    candidate_.allocation.clear();
    put_on(best.node, piece.demand, 1, candidate_);
    return true;
  }

  int fewest_nodes(const Pieces& pieces) const {
    Milli largest = 1;
    for (const TypeId type : pieces.types) largest = std::max(largest, view_.cluster().types()[type].capacity());
    return static_cast<int>(std::max<Milli>(1, (pieces.count * pieces.demand.gpus() + largest - 1) / largest));
  }

  /// No start from `from` until the time returned finds `nodes` nodes with room for one of the pieces. `starts` keeps
  /// each node's earliest from call to call.
  SimTime when_enough(const Pieces& pieces, int nodes, SimTime from, SimTime latest, std::vector<SimTime>& starts) {
    if (nodes == 0) return from;
    times_.clear();
    find_node(pieces, [&](NodeId node) {
      SimTime& start = starts[node];
      if (start < from) start = timelines_[node].earliest(pieces.demand, candidate_.length, from, latest, room_);
      if (start != never) times_.push_back(start);
      return false;
    });
    if (std::ssize(times_) < nodes) return never;
    std::nth_element(times_.begin(), times_.begin() + nodes - 1, times_.end());
    return times_[nodes - 1];
  }

  SimTime next_change(const Pieces& pieces, SimTime time) const {
    SimTime next = never;
    find_node(pieces, [&](NodeId node) {
      next = std::min(next, timelines_[node].next_change(time));
      return false;
    });
    return next;
  }

  /// Tries the earliest nodes, given each one's earliest start.
  bool lay_out(const Layout& layout, SimTime start) {
    candidate_.start = start;
    candidate_.allocation.clear();
    int missing = layout.whole.count;
    find_node(layout.whole, [&](NodeId node) {
      if (whole_starts_[node] != start) return false;
      rest_starts_[node] = -never;
      return (missing -= put_on(node, layout.whole.demand, 1, candidate_)) == 0;
    });
    missing = layout.rest.count;
    find_node(layout.rest, [&](NodeId node) {
      return rest_starts_[node] == start && (missing -= put_on(node, layout.rest.demand, missing, candidate_)) == 0;
    });
    return missing == 0;
  }

  /// Adds up to `most` pieces on one node to a reservation, and says how many.
  int put_on(NodeId node, const Demand& demand, int most, Reservation& reservation) {
    timelines_[node].find_room(reservation.start, reservation.end(), room_);
    int count = 0;
    for (; count < most && room_.holds(demand); ++count) room_.take(node, demand, reservation.allocation);
    return count;
  }

  /// Takes from the space all that is free on a node now but is not in `room_`.
  void shrink_to_room(NodeId node, Trial& trial) const {
    const Space& space = view_.space();
    const Piece host{.node = node,
                     .cpus = std::max<Milli>(0, space.node(node).cpus - room_.cpus),
                     .memory = std::max<MiB>(0, space.node(node).memory - room_.memory)};
    if (host.cpus > 0 || host.memory > 0) trial.take(host);
    for (int device = 0; device < std::ssize(room_.devices); ++device) {
      const FreeDevice free = space.device(node, device);
      const FreeDevice& left = room_.devices[device];
      const bool is_all_reserved = free.share - left.share == one_gpu;  // These are taken together, below.
      if (is_all_reserved || free.share == 0 || free == left) continue;
      trial.take({.node = node,
                  .devices = std::uint64_t{1} << (device % devices_per_bank),
                  .gpu_memory = free.memory - left.memory,
                  .device_count = 1,
                  .share = static_cast<std::int16_t>(free.share - left.share),
                  .bank = static_cast<std::int16_t>(device / devices_per_bank),
                  .slices = static_cast<Slices>(left.taken & ~free.taken)});
    }
    for (int bank = 0; bank < std::ssize(room_.idle); ++bank) {
      const std::uint64_t reserved = space.idle_devices(node, bank) & ~room_.idle[bank];
      if (reserved == 0) continue;
      trial.take({.node = node,
                  .devices = reserved,
                  .device_count = static_cast<std::int16_t>(std::popcount(reserved)),
                  .share = one_gpu,
                  .bank = static_cast<std::int16_t>(bank)});
    }
  }

  View view_;
  std::vector<Timeline> timelines_;
  std::vector<int> reserved_;        ///< By node: how many reserved pieces it has.
  std::vector<std::int64_t> freed_;  ///< By node: the reading of `clock_` when something was last given back there.
  std::vector<std::pair<NodeId, Timeline::Gap>> gaps_;  ///< The latest, one for each tick of `clock_`.
  std::int64_t clock_ = 0;

  // Kept only to reuse their memory.
  Room room_;
  Reservation candidate_;
  Allocation old_;
  std::vector<SimTime> whole_starts_;
  std::vector<SimTime> rest_starts_;
  std::vector<SimTime> times_;
};

}  // namespace

std::unique_ptr<ReservationPlan> make_device_plan(const View& view) { return std::make_unique<DevicePlan>(view); }

}  // namespace farm::policies
