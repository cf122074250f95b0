#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "policies/admission/reservation_plan.hpp"

namespace farm::policies {
namespace {

/// The number of free nodes as a step function of time. Every call costs at most a step for each change in it.
class CountPlan final : public ReservationPlan {
 public:
  CountPlan(const View& view, std::vector<TypeId> types) : view_(view), types_(std::move(types)) {
    for (const TypeId type : types_) free_now_ += view.cluster().count_of(type);
  }

  bool is_free(std::span<const Piece> pieces) override {
    drop_past();
    return free_now_ >= nodes_in(pieces);
  }
  void hold(std::span<const Piece> pieces, SimTime until) override { change(now_, until, -nodes_in(pieces)); }
  void release(std::span<const Piece> pieces, SimTime until) override { change(now_, until, nodes_in(pieces)); }

  void withdraw(const Piece& piece) override {
    if (is_counted(piece) && (piece.whole || ++parts_gone_[piece.node] == 1)) free_now_ -= piece.nodes;
  }
  void restore(const Piece& piece) override {
    if (is_counted(piece) && (piece.whole || --parts_gone_[piece.node] == 0)) free_now_ += piece.nodes;
  }

  bool reserve(Reservation& reservation, SimTime latest) override {
    const int nodes = nodes_for(*reservation.shape);
    reservation.start = earliest(nodes, reservation.length, never);
    if (reservation.start == never || reservation.start > latest) return false;
    change(reservation.start, reservation.end(), -nodes);
    return true;
  }

  bool improve(Reservation& reservation) override {
    const int nodes = nodes_for(*reservation.shape);
    const SimTime start = earliest(nodes, reservation.length, reservation.start);
    if (start == reservation.start) return false;
    cancel(reservation);
    reservation.start = start;
    change(start, reservation.end(), -nodes);
    return true;
  }

  void cancel(const Reservation& reservation) override {
    change(reservation.start, reservation.end(), nodes_for(*reservation.shape));
  }

  const Allocation* place(Dispatcher& dispatcher, JobId job, SimTime length) override {
    drop_past();
    int spare = free_now_ - nodes_for(view_.shape_of(job));
    for (auto next = changes_.begin(); spare >= 0 && next->time < now_ + length; ++next) spare += next->nodes;
    return spare >= 0 ? dispatcher.place(job) : nullptr;
  }

 private:
  struct Change {
    SimTime time;
    int nodes;
  };

  static int nodes_for(const Shape& shape) { return shape.layouts.front().piece_count(); }
  static int nodes_in(std::span<const Piece> pieces) {
    int nodes = 0;
    for (const Piece& piece : pieces) nodes += piece.nodes;
    return nodes;
  }
  bool is_counted(const Piece& piece) const {
    return std::find(types_.begin(), types_.end(), view_.cluster().type_id(piece.node)) != types_.end();
  }

  /// The first time from which that many nodes stay free for `length`, or until `held_from`, when the job's own
  /// reservation takes over. That is the answer too if there is no earlier one.
  SimTime earliest(int nodes, SimTime length, SimTime held_from) {
    drop_past();
    int spare = free_now_ - nodes;
    SimTime start = now_;
    for (const Change* next = changes_.data();;) {
      for (; spare < 0; ++next) {
        if (next->time >= held_from) return held_from;
        start = next->time;
        spare += next->nodes;
      }
      for (const SimTime end = std::min(start + length, held_from); spare >= 0; ++next) {
        if (next->time >= end) return start;
        spare += next->nodes;
      }
    }
  }

  void change(SimTime from, SimTime until, int nodes) {
    change_from(from, nodes);
    change_from(until, -nodes);
  }

  void change_from(SimTime time, int nodes) {
    if (time <= now_) {
      free_now_ += nodes;
      return;
    }
    const auto place =
        std::partition_point(changes_.begin(), changes_.end(), [time](const Change& one) { return one.time < time; });
    if (place->time != time) {
      changes_.insert(place, {time, nodes});
    } else {
      place->nodes += nodes;
      if (place->nodes == 0) changes_.erase(place);
    }
  }

  void drop_past() {
    if (now_ == view_.now()) return;
    now_ = view_.now();
    auto next = changes_.begin();
    for (; next->time <= now_; ++next) free_now_ += next->nodes;
    changes_.erase(changes_.begin(), next);
  }

  View view_;
  std::vector<TypeId> types_;
  SimTime now_ = -never;
  int free_now_ = 0;
  std::vector<Change> changes_{{SimTime::max(), 0}};  ///< After `now_`, by time. The last one ends every scan.
  std::map<NodeId, int> parts_gone_;                  ///< How many withdrawn pieces keep a node from being whole.
};

/// The types that a shape may use, if it has one layout and takes only whole nodes; otherwise null.
const std::vector<TypeId>* whole_node_types(const Shape& shape, const Cluster& cluster) {
  const Layout& layout = shape.layouts.front();
  if (shape.layouts.size() > 1 || shape.gpus() == 0 || (layout.whole.count > 0 && layout.rest.count > 0))
    return nullptr;
  const Pieces& pieces = layout.whole.count > 0 ? layout.whole : layout.rest;
  const auto is_filled = [&](TypeId type) { return cluster.types()[type].capacity() == pieces.demand.gpus(); };
  return std::all_of(pieces.types.begin(), pieces.types.end(), is_filled) ? &pieces.types : nullptr;
}

}  // namespace

std::unique_ptr<ReservationPlan> make_count_plan(const View& view) {
  const std::vector<TypeId>* common = nullptr;
  for (const Shape& shape : view.shapes()) {
    if (!shape.can_run()) continue;
    const std::vector<TypeId>* types = whole_node_types(shape, view.cluster());
    if (types == nullptr || (common != nullptr && *types != *common)) return nullptr;
    common = types;
  }
  return common == nullptr ? nullptr : std::make_unique<CountPlan>(view, *common);
}

}  // namespace farm::policies
