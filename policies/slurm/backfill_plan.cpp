#include "policies/slurm/backfill_plan.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace farm::policies {

/// Goes through the openings in order of time, until enough of the plan's usable nodes are free and clear for one
/// request.
class BackfillPlan::Sweep {
 public:
  Sweep(BackfillPlan& plan, int region, const NodeRequest& request, SimTime from, SimTime length, int owner)
      : plan_(plan),
        openings_(plan.openings_),
        offers_(plan.offers_),
        releases_(openings_.releases(region)),
        expiries_(openings_.expiries(region)),
        request_(request),
        from_(from),
        earliest_release_(from + std::chrono::seconds{1}),
        length_(length),
        owner_(owner),
        takes_one_each_(request.most_per_node == 1 && request.remainder == nullptr),
        least_(Amounts::of(request.smallest())),
        need_(digest_of(least_, from)),
        release_(releases_.begin()),
        expiry_(from == plan.view_.now() ? expiries_.begin()
                                         : Openings::after(expiries_.begin(), expiries_.end(), from)) {
    offers_.clear();
  }

  /// The earliest start up to `latest`, or `never`. The plan's offers are then those at that time.
  SimTime find_start(SimTime latest) {
    if (has_room_at_once()) return from_;
    const SimTime needed = open_until_enough(latest);
    if (needed == never || !needs_release_) return needed;
    const SimTime batch_end = end_of_batch(needed);
    if (batch_end > latest) return never;
    drop_offers(batch_end);
    // Of a node's openings that stay clear, the expiry is the earliest, and so has the least room.
    expiry_ = open_all(expiry_, expiries_, batch_end);
    release_ = open_all(release_, releases_, batch_end);
    return is_enough(batch_end) ? batch_end : open_until_enough(latest);
  }

 private:
  using Cursor = Openings::Cursor;
  using Opening = Openings::Opening;

  /// An opening says how long it is clear only for a job without an advance reservation.
  Openings::Digest digest_of(const Amounts& amounts, SimTime start) const {
    return owner_ == Openings::no_owner ? openings_.digest(amounts, start, start + length_)
                                        : openings_.digest(amounts, -never, -never);
  }
  bool speaks_for_itself(const Opening& opening) const {
    return owner_ == Openings::no_owner && opening.time >= earliest_release_;
  }
  static SimTime time_of(Cursor cursor, const Openings::List& list) {
    return cursor == list.end() ? never : cursor->time;
  }
  /// The first from `cursor` on that may meet the need.
  Cursor next_in(const Openings::List& list, Cursor cursor, Openings::Digest need) const {
    return time_of(cursor, list) < earliest_release_ ? cursor : openings_.find(cursor, list.end(), need);
  }

  bool has_room_at_once() {
    const bool is_now = from_ == plan_.view_.now();
    // A job of one piece that is being planned has no room now.
    if (is_now && request_.main->count == 1 && request_.remainder == nullptr) return false;
    const NodeSet& usable = plan_.usable_;
    usable.find_shared(usable, is_now ? plan_.selector_.open_nodes(request_) : usable, [&](NodeId node) {
      const Amounts& free = is_now ? openings_.free_now(node) : openings_.free_at(node, from_);
      if (free.hold(least_)) offer(node, free, openings_.clear_until(node, from_, owner_), from_);
      return false;
    });
    return is_enough(from_);
  }

  SimTime open_until_enough(SimTime latest) {
    for (;;) {
      release_ = next_in(releases_, release_, need_);
      expiry_ = next_in(expiries_, expiry_, need_);
      const SimTime released = max_time(earliest_release_, time_of(release_, releases_));
      const SimTime expired = time_of(expiry_, expiries_);
      const SimTime time = min_time(released, expired);
      if (time > latest) return never;
      for (; time_of(expiry_, expiries_) == time; ++expiry_) open(*expiry_, time);
      needs_release_ = expired != time || !is_enough(time);
      for (; released == time && time_of(release_, releases_) <= time; ++release_) open(*release_, time);
      if (!needs_release_ || is_enough(time)) return time;
    }
  }

  /// Those up to a time, for a start at that time. Gives the next.
  [[gnu::noinline, gnu::flatten]] Cursor open_all(Cursor next, const Openings::List& list, SimTime time) {
    const Openings::Digest need = digest_of(least_, time);
    while (time_of(next, list) <= time) {
      auto end = next + std::min<std::ptrdiff_t>(list.end() - next, 64);
      if (end[-1].time > time) end = Openings::after(next, end, time);
      for (auto rest = openings_.sift({next, end}, need); rest != 0; rest &= rest - 1)
        open(next[std::countr_zero(rest)], time);
      next = end;
    }
    return next;
  }

  void open(const Opening& opening, SimTime time) {
    if (!plan_.usable_.contains(opening.node)) return;
    if (!speaks_for_itself(opening)) [[unlikely]]
      return look_at(opening.node, time);
    const Openings::Room& room = openings_.room_after(opening);
    offer(opening.node, room.free, room.until, time);
  }

  [[gnu::noinline]] void look_at(NodeId node, SimTime time) {
    offer(node, openings_.free_at(node, time), openings_.clear_until(node, time, owner_), time);
  }

  void offer(NodeId node, const Amounts& free, SimTime until, SimTime time) {
    if (until <= time + length_ || !free.hold(least_)) return;
    offers_.add(node, takes_one_each_ ? 1 : pieces_in(free, node));
    plan_.offered_until_[node] = until;
    soonest_until_ = min_time(soonest_until_, until);
  }

  [[gnu::noinline]] int pieces_in(const Amounts& free, NodeId node) const {
    const Demand& demand = request_.main->demand;
    if (request_.remainder != nullptr)
      return int{free.hold(Amounts::of(demand)) && request_.main->suit(plan_.view_.cluster().type_id(node))};
    const std::int64_t on_devices = demand.gpus() > 0 ? free.gpus / demand.gpus() : unlimited;
    return static_cast<int>(
        std::min({std::int64_t{request_.most_per_node}, on_devices, demand.room_on_host(free.cpus, free.memory)}));
  }

  bool is_enough(SimTime time) {
    if (!offers_.may_suffice_for(request_)) return false;
    drop_offers(time);
    return offers_.suffice_for(request_);
  }

  /// Those that are not clear for long enough after that time.
  void drop_offers(SimTime time) {
    if (soonest_until_ > time + length_) return;
    soonest_until_ = SimTime::max();
    offers_.nodes().for_each([&](NodeId node) {
      const SimTime until = plan_.offered_until_[node];
      if (until <= time + length_) return offers_.remove(node);
      soonest_until_ = min_time(soonest_until_, until);
    });
  }

  bool could_use(NodeId node, SimTime time) const {
    return plan_.usable_.contains(node) && openings_.clear_until(node, time, owner_) > time + length_;
  }

  /// On a node that the job could use, be there room or not. There must be one.
  SimTime first_release() const {
    const Openings::Digest need = digest_of({}, from_);
    for (auto next = releases_.begin();; ++next) {
      next = next_in(releases_, next, need);
      const SimTime time = max_time(earliest_release_, next->time);
      if (could_use(next->node, time)) return time;
    }
  }

  // Slurm does not test after each running job. It releases them in batches, in windows that begin at 30 s and double,
  // and expects the job to start when the last of its batch ends.
  SimTime end_of_batch(SimTime needed) const {
    SimTime window = std::chrono::seconds{30};
    const SimTime first = first_release();
    const SimTime origin = first - first % window + window;
    while (origin + window < needed) window *= 2;
    for (auto last = Openings::after(release_, releases_.end(), origin + window); last != release_;) {
      if (const Opening& release = *--last; could_use(release.node, needed)) return release.time;
    }
    return needed;
  }

  BackfillPlan& plan_;
  const Openings& openings_;
  Offers& offers_;
  const Openings::List& releases_;
  const Openings::List& expiries_;
  const NodeRequest& request_;
  SimTime from_;
  SimTime earliest_release_;  ///< A job that is past its limit may end at any moment.
  SimTime length_;
  int owner_;
  bool takes_one_each_;
  Amounts least_;  ///< What the smallest piece needs.
  Openings::Digest need_;
  Cursor release_;
  Cursor expiry_;
  bool needs_release_ = false;  ///< Expiries alone were not enough.
  SimTime soonest_until_ = SimTime::max();
};

BackfillPlan::Regions::Regions(const View& view, const NodeSelector& selector)
    : by_partition(selector.partitions().size()), by_node(view.cluster().node_count()) {
  std::vector<bool> is_used(by_partition.size());
  for (ShapeId shape = 0; shape < std::ssize(view.shapes()); ++shape) {
    for (const PartitionId id : selector.partitions().of(shape))
      is_used[id] = is_used[id] || view.shapes()[shape].can_run();
  }
  std::iota(by_partition.begin(), by_partition.end(), 0);
  for (PartitionId one = 0; one < std::ssize(is_used); ++one) {
    for (PartitionId other = 0; other < one; ++other) {
      if (is_used[one] && is_used[other] && selector.nodes_of(one).share(selector.nodes_of(other), 1))
        std::ranges::replace(by_partition, int{by_partition[one]}, int{by_partition[other]});
    }
  }
  for (PartitionId id = 0; id < std::ssize(is_used); ++id) {
    if (is_used[id]) selector.nodes_of(id).for_each([&](NodeId node) { by_node[node] = by_partition[id]; });
  }
}

BackfillPlan::BackfillPlan(const View& view, NodeSelector& selector, const Options& options)
    : view_(view),
      selector_(selector),
      window_(std::chrono::minutes{options.count("bf_window")}),
      resolution_(view, options, "backfill resolution", options.duration("bf_resolution")),
      regions_(view, selector),
      openings_(view.cluster(), regions_.by_node, selector.partitions().size(), window_),
      usable_(view.cluster().node_count()),
      offers_(view.cluster().node_count()),
      offered_until_(view.cluster().node_count()) {}

void BackfillPlan::add_running(const Running& running, SimTime end) {
  if (running.slot >= std::ssize(ends_)) ends_.resize(running.slot + 1);
  ends_[running.slot] = end;
  for (const Piece& piece : running.allocation) openings_.hold(piece, end);
}

void BackfillPlan::remove_running(const Running& running) {
  for (const Piece& piece : running.allocation) openings_.release(piece, ends_[running.slot]);
}

void BackfillPlan::begin_cycle() {
  openings_.clear(view_.now());
  horizon_ = view_.now() + window_;
}

void BackfillPlan::contest(NodeId node, SimTime end, SimTime until) {
  contested_.push_back({node, openings_.free_at(node, resolution_.after(end)), until - view_.now()});
}

SimTime BackfillPlan::longest_rival(std::span<const NodeRequest> requests) const {
  SimTime longest{};
  for (const NodeRequest& request : requests) {
    const Amounts need = Amounts::of(request.smallest());
    for (const Contested& node : contested_) {
      if (node.free.hold(need) && request.nodes->contains(node.node)) longest = max_time(longest, node.clear);
    }
  }
  return longest;
}

bool BackfillPlan::reserve(PartitionId partition, std::span<const NodeRequest> requests, const NodeSet& usable,
                           SimTime from, SimTime length, int owner) {
  SimTime start = never;
  for (const NodeRequest& request : requests) {
    usable_ = usable;
    usable_.keep_only(*request.nodes);
    Sweep sweep(*this, region_of(partition), request, from, length, owner);
    const SimTime time = sweep.find_start(min_time(horizon_, start - SimTime{1}));
    if (time == never) continue;
    start = time;
    best_.clear();
    for (const NodeOffer& offer : selector_.choose(request, offers_)) best_.push_back(offer.node);
  }
  if (start == never) return false;
  const SimTime first = resolution_.floor(start);
  const SimTime end = resolution_.floor(start + length);
  if (first != end) openings_.set_aside(best_, first, end, Openings::no_owner);
  return true;
}

}  // namespace farm::policies
