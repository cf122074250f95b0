#include <algorithm>
#include <utility>
#include <vector>

#include "policies/admission/reservation_plan.hpp"
#include "policies/admission/timelines.hpp"

namespace farm::policies {
namespace {

/// A timeline for each node.
///
/// A reservation was the earliest when it was last checked, so a better one must use something given back since. Only
/// the nodes where that has happened are looked at, and a reservation is lifted only if one of them gives hope.
class DevicePlan final : public ReservationPlan {
 public:
  explicit DevicePlan(const View& view)
      : view_(view),
        node_count_(view.cluster().node_count()),
        timelines_(view),
        reserved_(node_count_),
        freed_(node_count_) {}

  bool is_free(std::span<const Piece> pieces) override {
    // Workers may share a device, so each piece is tried together with those before it.
    const SimTime now = view_.now();
    std::size_t taken = 0;
    for (; taken < pieces.size(); ++taken) {
      const Piece& piece = pieces[taken];
      NodeId node = piece.node;
      while (node < piece.node + piece.nodes && timelines_[node].is_free(piece, now)) ++node;
      if (node < piece.node + piece.nodes) break;
      if (pieces.size() == 1) return true;
      hold({&piece, 1}, now + SimTime{1});
    }
    timelines_.change(+1, pieces.first(taken), now, now + SimTime{1});
    return taken == pieces.size();
  }

  void hold(std::span<const Piece> pieces, SimTime until) override {
    timelines_.change(-1, pieces, view_.now(), until);
  }
  void release(std::span<const Piece> pieces, SimTime until) override {
    timelines_.change(+1, pieces, view_.now(), until);
    note_freed(pieces, until);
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
    const Opening opening = opening_for(reservation);
    const SimTime in_place = hope_in_place(reservation);
    const bool moved = std::min(opening.start, in_place) != never && move(reservation, opening, in_place);
    reservation.checked = clock_;
    return moved;
  }

  void cancel(const Reservation& reservation) override {
    enter(+1, reservation);
    note_freed(reservation.allocation, reservation.end());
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
    for (NodeId node = 0; node < node_count_; ++node) {
      if (reserved_[node] == 0 || (space.node(node).gpus == 0 && space.idle_means_empty())) continue;
      timelines_[node].find_room(now, now + length, room_);
      room_.shrink_space(space, node, trial);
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

  void enter(int sign, const Reservation& reservation) {
    timelines_.change(sign, reservation.allocation, reservation.start, reservation.end());
    for (const Piece& piece : reservation.allocation) reserved_[piece.node] -= sign;
  }

  void note_freed(std::span<const Piece> pieces, SimTime until) {
    if (until <= view_.now()) return;
    if (std::ssize(lately_freed_) > 2 * std::ptrdiff_t{node_count_}) {
      lately_freed_.erase(lately_freed_.begin(), lately_freed_.end() - node_count_);
    }
    for (const Piece& piece : pieces) {
      for (NodeId node = piece.node; node < piece.node + piece.nodes; ++node) {
        lately_freed_.push_back(node);
        freed_[node] = ++clock_;
      }
    }
  }

  template <class Visit>
  static void for_each_kind_of_piece(const Shape& shape, Visit visit) {
    for (const Layout& layout : shape.layouts) {
      if (layout.whole.count > 0) visit(layout.whole);
      if (layout.rest.count > 0) visit(layout.rest);
    }
  }

  /// The earliest room for any one piece of a job on the nodes that have been freed since its last check, if that could
  /// be of use. The job's own nodes are left to `hope_in_place`.
  [[gnu::flatten]] Opening opening_for(const Reservation& reservation) {
    const std::int64_t unseen = clock_ - reservation.checked;
    Opening best;
    for_each_kind_of_piece(*reservation.shape, [&](const Pieces& pieces) {
      const Timelines::Finder finder = timelines_.finder(pieces.demand, reservation.length);
      const auto try_node = [&](NodeId node) {
        if (node == reservation.allocation.front().node || !suits(pieces, view_.cluster().type_id(node))) return;
        try_opening(reservation, finder, node, view_.now(), best);
      };
      if (unseen > node_count_) {
        for (NodeId node = 0; node < node_count_; ++node) {
          if (finder.may_find(node, reservation.start) && freed_[node] > reservation.checked) try_node(node);
        }
        return;
      }
      std::int64_t tick = reservation.checked;
      for (const NodeId node : std::span(lately_freed_).last(unseen)) {
        ++tick;
        if (finder.may_find(node, reservation.start) && freed_[node] == tick) try_node(node);
      }
    });
    return best;
  }

  [[gnu::noinline]] static void try_opening(const Reservation& reservation, const Timelines::Finder& finder,
                                            NodeId node, SimTime from, Opening& best) {
    const NodeId last_tie = is_one_piece(*reservation.shape) ? reservation.allocation.front().node : most_nodes;
    const SimTime latest =
        std::min(best.start - SimTime{node >= best.node}, reservation.start - SimTime{node > last_tie});
    if (const SimTime start = finder.earliest(node, from, latest); start != never) best = {start, node};
  }

  /// On its own nodes, what has been freed may be of use to a job together with what it holds. No start before the one
  /// returned gains from that.
  SimTime hope_in_place(const Reservation& reservation) {
    SimTime hope = never;
    for (const Piece& own : reservation.allocation) {
      if (freed_[own.node] <= reservation.checked) continue;
      const Timeline& timeline = timelines_[own.node];
      for_each_kind_of_piece(*reservation.shape, [&](const Pieces& pieces) {
        if (!suits(pieces, view_.cluster().type_id(own.node))) return;
        const SimTime latest = std::min(hope, reservation.start) - SimTime{1};
        hope = std::min(hope, timeline.earliest(pieces.demand,
                                                {reservation.length, view_.now(), latest, reservation.start}, room_));
      });
      if (hope == never && may_change_in_place(reservation, own)) hope = reservation.start;
    }
    return hope;
  }

  /// Whether a job might get other devices on the node of one of its pieces, or more, at the same time.
  bool may_change_in_place(const Reservation& reservation, const Piece& own) const {
    if (own.gpus() > 0 && own.gpus() == view_.cluster().type_of(own.node).capacity()) return false;
    const Demand& demand = reservation.shape->layouts.front().rest.demand;
    return !is_one_piece(*reservation.shape) ||
           timelines_[own.node].may_have_lower_devices(demand, own, reservation.start, reservation.end());
  }

  /// Lifts a reservation and puts it back at its earliest, given the two above. Says whether that is another place.
  [[gnu::noinline]] bool move(Reservation& reservation, Opening opening, SimTime in_place) {
    enter(+1, reservation);
    const SimTime old_start = reservation.start;
    old_ = reservation.allocation;
    if (is_one_piece(*reservation.shape)) {
      const Demand& demand = reservation.shape->layouts.front().rest.demand;
      if (in_place != never)
        try_opening(reservation, timelines_.finder(demand, reservation.length), old_.front().node, in_place, opening);
      reservation.start = opening.start;
      reservation.allocation.clear();
      put_on(opening.node, demand, 1, reservation);
    } else {
      search(reservation, std::min(opening.start, in_place), old_start);
    }
    enter(-1, reservation);
    if (reservation.start == old_start && reservation.allocation == old_) return false;
    note_freed(old_, old_start + reservation.length);
    return true;
  }

  /// False if too few nodes keep room for these pieces from now for `length`. Far cheaper than a trial.
  bool may_start(const Pieces& pieces, int nodes, SimTime length) {
    const SimTime now = view_.now();
    const Timelines::Finder finder = timelines_.finder(pieces.demand, length);
    const auto completes = [&](NodeId node) { return finder.earliest(node, now, now) == now && --nodes == 0; };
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
    list_nodes(layout.whole, latest, for_whole_);
    if (std::ssize(for_whole_) < layout.whole.count) return false;
    list_nodes(layout.rest, latest, for_rest_);
    const int rest_nodes = layout.rest.count == 0 ? 0 : layout.whole.count + fewest_nodes(layout.rest);
    for (SimTime start = from; start <= latest && start < never;) {
      SimTime bound = when_enough(layout.whole, layout.whole.count, start, latest, for_whole_);
      if (bound == start) bound = when_enough(layout.rest, rest_nodes, start, latest, for_rest_);
      if (bound > start) {
        start = bound;
      } else if (lay_out(layout, start)) {
        return true;
      } else {
        start = next_change(start);
      }
    }
    return false;
  }

  /// The same for one piece. Each node need only beat the best so far.
  bool search_one(const Pieces& piece, SimTime from, SimTime latest) {
    Opening best;
    const Timelines::Finder finder = timelines_.finder(piece.demand, candidate_.length);
    find_node(piece, [&](NodeId node) {
      const SimTime start = finder.earliest(node, from, latest);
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

  /// Lists, in order, the nodes that may have room for one of the pieces by `latest`. Their starts are not yet known.
  void list_nodes(const Pieces& pieces, SimTime latest, std::vector<Opening>& openings) {
    openings.clear();
    if (pieces.count == 0) return;
    const Timelines::Finder finder = timelines_.finder(pieces.demand, candidate_.length);
    find_node(pieces, [&](NodeId node) {
      if (finder.may_find(node, latest)) openings.push_back({-never, node});
      return false;
    });
  }

  /// No start from `from` until the time returned finds `nodes` nodes with room for one of the pieces. `openings` keeps
  /// each node's earliest from call to call.
  SimTime when_enough(const Pieces& pieces, int nodes, SimTime from, SimTime latest, std::vector<Opening>& openings) {
    if (nodes == 0) return from;
    const Timelines::Finder finder = timelines_.finder(pieces.demand, candidate_.length);
    times_.clear();
    for (auto& [start, node] : openings) {
      if (start < from) start = finder.earliest(node, from, latest);
      if (start != never) times_.push_back(start);
    }
    if (std::ssize(times_) < nodes) return never;
    std::nth_element(times_.begin(), times_.begin() + nodes - 1, times_.end());
    return times_[nodes - 1];
  }

  SimTime next_change(SimTime time) const {
    SimTime next = never;
    for (const Opening& opening : for_rest_) next = std::min(next, timelines_[opening.node].next_change(time));
    return next;
  }

  /// Tries the earliest nodes, given each one's earliest start.
  bool lay_out(const Layout& layout, SimTime start) {
    candidate_.start = start;
    Allocation& allocation = candidate_.allocation;
    allocation.clear();
    int missing = layout.whole.count;
    for (auto next = for_whole_.begin(); missing > 0 && next != for_whole_.end(); ++next) {
      if (next->start == start) missing -= put_on(next->node, layout.whole.demand, 1, candidate_);
    }
    const std::size_t whole_pieces = allocation.size();
    const auto has_whole_piece = [&](NodeId node) {
      return std::ranges::binary_search(std::span(allocation).first(whole_pieces), node, {}, &Piece::node);
    };
    missing = layout.rest.count;
    for (auto next = for_rest_.begin(); missing > 0 && next != for_rest_.end(); ++next) {
      if (next->start != start || has_whole_piece(next->node)) continue;
      missing -= put_on(next->node, layout.rest.demand, missing, candidate_);
    }
    return missing == 0;
  }

  /// Adds up to `most` pieces on one node to a reservation, and says how many.
  int put_on(NodeId node, const Demand& demand, int most, Reservation& reservation) {
    timelines_[node].find_room(reservation.start, reservation.end(), room_);
    int count = 0;
    for (; count < most && room_.holds(demand); ++count) room_.take(node, demand, reservation.allocation);
    return count;
  }

  View view_;
  NodeId node_count_;
  Timelines timelines_;
  std::vector<int> reserved_;        ///< By node: how many reserved pieces it has.
  std::vector<std::int64_t> freed_;  ///< By node: the reading of `clock_` when something was last given back there.
  std::vector<NodeId>
      lately_freed_;  ///< One for each tick of `clock_`, back at least as many ticks as there are nodes.
  std::int64_t clock_ = 0;

  // Kept only to reuse their memory.
  Room room_;
  Reservation candidate_;
  Allocation old_;
  std::vector<Opening> for_whole_;
  std::vector<Opening> for_rest_;
  std::vector<SimTime> times_;
};

}  // namespace

std::unique_ptr<ReservationPlan> make_device_plan(const View& view) { return std::make_unique<DevicePlan>(view); }

}  // namespace farm::policies
