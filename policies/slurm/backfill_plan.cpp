#include "policies/slurm/backfill_plan.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace farm::policies {

/// Goes through the openings in order of time, until enough nodes are free and clear for one request.
class BackfillPlan::Sweep {
 public:
  Sweep(BackfillPlan& plan, Region& region, const NodeRequest& request, const NodeSet& usable, SimTime length,
        int owner)
      : plan_(plan),
        region_(region),
        request_(request),
        usable_(usable),
        length_(length),
        owner_(owner),
        least_(Amounts::of(request.smallest())),
        release_(region.releases.begin()) {
    plan.offers_.clear();
    plan.offers_until_.clear();
  }
  Sweep(const Sweep&) = delete;
  Sweep& operator=(const Sweep&) = delete;
  ~Sweep() {
    for (const NodeOffer& offer : plan_.offers_) plan_.nodes_[offer.node].offer = -1;
  }

  /// The earliest start from `from` to `latest`, or `never`. The plan's offers are then those at that time.
  SimTime find_start(SimTime from, SimTime latest) {
    // A job of one piece that is being planned has no room now.
    const bool is_now = from == plan_.view_.now();
    if (!is_now || request_.main->count > 1 || request_.remainder != nullptr) {
      request_.nodes->find_shared(usable_, is_now ? plan_.selector_.open_nodes(request_) : usable_, [&](NodeId node) {
        if (const SimTime until = plan_.clear_until(node, from, owner_); until > from + length_)
          offer(node, plan_.free_at(node, from), until);
        return false;
      });
      if (is_enough(from)) return from;
    }
    expiry_ = std::ranges::upper_bound(region_.expiries, from, {}, &Opening::time);
    const SimTime earliest = from + std::chrono::seconds{1};  // A job that is past its limit may end at any moment.
    SimTime batch_end = never;
    for (bool is_batched = false;;) {
      const SimTime released =
          max_time(earliest, skip(release_, region_.releases.end(), first_release_ == never ? Amounts{} : least_,
                                  min_time(latest, batch_end)));
      const SimTime expired = skip(expiry_, region_.expiries.end(), least_, min_time(latest, released));
      const SimTime time = min_time(batch_end, min_time(released, expired));
      if (time > latest) return never;
      for (; expiry_ != region_.expiries.end() && expiry_->time == time; ++expiry_) open(*expiry_, time, false);
      const bool needs_no_release = !is_batched && expired == time && is_enough(time);
      for (; released == time && release_ != region_.releases.end() && release_->time <= time; ++release_)
        open(*release_, time, true);
      if (needs_no_release) return time;
      if (time == batch_end) batch_end = never;
      if (batch_end != never || !is_enough(time)) continue;
      if (std::exchange(is_batched, true) || (batch_end = end_of_batch(time)) == time) return time;
    }
  }

 private:
  using Cursor = std::vector<Opening>::iterator;

  bool is_usable(NodeId node) const { return request_.nodes->contains(node) && usable_.contains(node); }
  /// The openings' bounds are those that a job without an advance reservation sees.
  bool shares_bounds() const { return owner_ < 0; }

  /// Passes the openings up to `latest` whose bounds rule them out, and gives the time of the next.
  SimTime skip(Cursor& cursor, Cursor end, const Amounts& need, SimTime latest) const {
    auto next = cursor;
    if (shares_bounds()) {
      while (next != end && next->time <= latest && !(next->free.hold(need) && next->until > next->time + length_))
        ++next;
    }
    cursor = next;
    return next == end ? never : next->time;
  }

  void open(Opening& opening, SimTime time, bool is_release) {
    Amounts most;
    SimTime latest_until{-never};
    for (NodeId node = opening.first; node < opening.first + opening.count; ++node) {
      const SimTime until = plan_.clear_until(node, time, owner_);
      if (until <= time) continue;
      const Amounts free = plan_.free_at(node, time);
      most = {std::max(most.gpus, free.gpus), std::max(most.cpus, free.cpus), std::max(most.memory, free.memory)};
      latest_until = max_time(latest_until, until);
      if (until <= time + length_ || !is_usable(node)) continue;
      if (is_release) first_release_ = min_time(first_release_, time);
      offer(node, free, until);
    }
    if (!shares_bounds()) return;
    opening.free = most;
    opening.until = latest_until;
  }

  void offer(NodeId node, const Amounts& free, SimTime until) {
    const int room = room_in(free, node);
    if (room < 0) return;
    int& place = plan_.nodes_[node].offer;
    if (place < 0) {
      place = static_cast<int>(plan_.offers_.size());
      plan_.offers_.push_back({node, 0});
      plan_.offers_until_.push_back(until);
    }
    pieces_ += room - std::exchange(plan_.offers_[place].pieces, room);
    plan_.offers_until_[place] = until;
    soonest_until_ = min_time(soonest_until_, until);
  }

  int room_in(const Amounts& free, NodeId node) const {
    const Demand& demand = request_.main->demand;
    if (!free.hold(Amounts::of(demand)) ||
        (request_.remainder != nullptr && !request_.main->suit(plan_.view_.cluster().type_id(node)))) {
      return request_.remainder != nullptr && free.hold(least_) ? 0 : -1;
    }
    if (request_.most_per_node == 1) return 1;
    const std::int64_t on_devices = demand.gpus() > 0 ? free.gpus / demand.gpus() : unlimited;
    return static_cast<int>(
        std::min({std::int64_t{request_.most_per_node}, on_devices, demand.room_on_host(free.cpus, free.memory)}));
  }

  /// Drops the offers that are no longer clear for long enough, if that matters.
  bool is_enough(SimTime time) {
    std::vector<NodeOffer>& offers = plan_.offers_;
    if (!suffice(request_, pieces_, std::ssize(offers))) return false;
    if (soonest_until_ > time + length_) return true;
    soonest_until_ = SimTime::max();
    int kept = 0;
    for (std::size_t place = 0; place < offers.size(); ++place) {
      const SimTime until = plan_.offers_until_[place];
      const bool stays = until > time + length_;
      plan_.nodes_[offers[place].node].offer = stays ? kept : -1;
      if (!stays) {
        pieces_ -= offers[place].pieces;
        continue;
      }
      soonest_until_ = min_time(soonest_until_, until);
      offers[kept] = offers[place];
      plan_.offers_until_[kept++] = until;
    }
    offers.resize(kept);
    plan_.offers_until_.resize(kept);
    return suffice(request_, pieces_, kept);
  }

  // Slurm does not test after each running job. It releases them in batches, in windows that begin at 30 s and double,
  // and expects the job to start when the last of its batch ends.
  SimTime end_of_batch(SimTime needed) const {
    SimTime window = std::chrono::seconds{30};
    const SimTime origin = first_release_ - first_release_ % window + window;
    while (origin + window < needed) window *= 2;
    auto last = std::ranges::upper_bound(release_, region_.releases.end(), origin + window, {}, &Opening::time);
    while (last-- != release_) {
      for (NodeId node = last->first; node < last->first + last->count; ++node) {
        if (is_usable(node) && plan_.is_clear(node, needed, needed + length_, owner_)) return last->time;
      }
    }
    return needed;
  }

  BackfillPlan& plan_;
  Region& region_;
  const NodeRequest& request_;
  const NodeSet& usable_;
  SimTime length_;
  int owner_;
  Amounts least_;  ///< What the smallest piece needs.
  Cursor release_;
  Cursor expiry_;
  SimTime first_release_ = never;  ///< On a node that the job could use.
  SimTime soonest_until_ = SimTime::max();
  std::int64_t pieces_ = 0;
};

BackfillPlan::BackfillPlan(const View& view, NodeSelector& selector, const Options& options)
    : view_(view),
      selector_(selector),
      window_(std::chrono::minutes{options.count("bf_window")}),
      resolution_(view, options, "backfill resolution", options.duration("bf_resolution")),
      region_of_(selector.partitions().size()),
      regions_(region_of_.size()),
      offered_(view.cluster().node_count()) {
  for (NodeId node = 0; node < view.cluster().node_count(); ++node) {
    const NodeType& type = view.cluster().type_of(node);
    nodes_.push_back({.capacity = {type.capacity(), type.cpus, type.memory}});
  }
  find_regions();
}

void BackfillPlan::find_regions() {
  std::vector<bool> is_used(region_of_.size());
  for (ShapeId shape = 0; shape < std::ssize(view_.shapes()); ++shape) {
    for (const PartitionId id : selector_.partitions().of(shape))
      is_used[id] = is_used[id] || view_.shapes()[shape].can_run();
  }
  std::iota(region_of_.begin(), region_of_.end(), 0);
  for (PartitionId one = 0; one < std::ssize(is_used); ++one) {
    for (PartitionId other = 0; other < one; ++other) {
      if (!is_used[one] || !is_used[other] || selector_.nodes_of(one).count_shared(selector_.nodes_of(other)) == 0)
        continue;
      std::ranges::replace(region_of_, int{region_of_[one]}, int{region_of_[other]});
    }
  }
  for (PartitionId id = 0; id < std::ssize(is_used); ++id) {
    for (NodeId node = 0; is_used[id] && node < std::ssize(nodes_); ++node) {
      if (selector_.nodes_of(id).contains(node)) nodes_[node].region = region_of_[id];
    }
  }
}

void BackfillPlan::hold(const Piece& piece, SimTime end, int sign) {
  for (NodeId node = piece.node; node < piece.node + piece.nodes; ++node) {
    std::vector<Held>& all = nodes_[node].held;
    auto held = std::ranges::find_if(all, [&](const Held& other) { return other.end <= end; });
    if (held == all.end() || held->end != end) held = all.insert(held, {end, {}});
    Amounts& amounts = held->amounts;
    amounts.gpus += Milli{sign} * piece.device_count * piece.share;
    amounts.cpus += sign * piece.cpus;
    amounts.memory += sign * piece.memory;
    if (amounts.gpus == 0 && amounts.cpus == 0 && amounts.memory == 0) all.erase(held);
  }
}

BackfillPlan::Amounts BackfillPlan::free_at(NodeId node, SimTime time) const {
  Amounts free = nodes_[node].capacity;
  const bool is_now = time == view_.now();
  for (const Held& held : nodes_[node].held) {
    if (held.end <= time && !is_now) break;
    free = {free.gpus - held.amounts.gpus, free.cpus - held.amounts.cpus, free.memory - held.amounts.memory};
  }
  return free;
}

void BackfillPlan::add_running(const Running& running, SimTime end) {
  if (running.slot >= std::ssize(ends_)) ends_.resize(running.slot + 1);
  ends_[running.slot] = end;
  for (const Piece& piece : running.allocation) {
    hold(piece, end, +1);
    const Opening release{end, piece.node, piece.nodes};
    std::vector<Opening>& releases = regions_[nodes_[piece.node].region].releases;
    releases.insert(std::upper_bound(releases.begin(), releases.end(), release), release);
  }
}

void BackfillPlan::remove_running(const Running& running) {
  for (const Piece& piece : running.allocation) {
    hold(piece, ends_[running.slot], -1);
    std::vector<Opening>& releases = regions_[nodes_[piece.node].region].releases;
    const auto first =
        std::lower_bound(releases.begin(), releases.end(), Opening{ends_[running.slot], piece.node, piece.nodes});
    releases.erase(std::ranges::find(first, releases.end(), piece.nodes, &Opening::count));
  }
}

void BackfillPlan::begin_cycle() {
  for (Region& region : regions_) {
    for (const Opening& expiry : region.expiries) {
      for (NodeId node = expiry.first; node < expiry.first + expiry.count; ++node) nodes_[node].first_interval = -1;
    }
    region.expiries.clear();
  }
  intervals_.clear();
  forget_bounds();
  horizon_ = view_.now() + window_;
}

void BackfillPlan::forget_bounds() {
  for (Region& region : regions_) region.has_stale_bounds = true;
}

void BackfillPlan::contest(NodeId node, SimTime end, SimTime until) {
  contested_.push_back({node, free_at(node, resolution_.after(end)), until - view_.now()});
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

void BackfillPlan::choose_offers(const NodeRequest& request) {
  in_order_.clear();
  for (const NodeOffer& offer : offers_) offered_.set(offer.node, true);
  offered_.find_shared(offered_, offered_, [&](NodeId node) {
    offered_.set(node, false);
    in_order_.push_back(offers_[nodes_[node].offer]);
    return false;
  });
  const std::span<const NodeOffer> chosen = selector_.choose(request, in_order_);
  best_.assign(chosen.begin(), chosen.end());
}

void BackfillPlan::set_aside(NodeId node, SimTime start, SimTime end, int owner) {
  intervals_.push_back(
      {start, end, owner, std::exchange(nodes_[node].first_interval, static_cast<int>(intervals_.size()))});
  std::vector<Opening>& expiries = regions_[nodes_[node].region].expiries;
  const auto place = std::ranges::upper_bound(expiries, end, {}, &Opening::time);
  if (place != expiries.begin() && place[-1].time == end && place[-1].first + place[-1].count == node) {
    place[-1] = {end, place[-1].first, place[-1].count + 1};
  } else {
    expiries.insert(place, {end, node, 1});
  }
}

bool BackfillPlan::reserve(PartitionId partition, std::span<const NodeRequest> requests, const NodeSet& usable,
                           SimTime from, SimTime length, int owner) {
  Region& region = regions_[region_of_[partition]];
  if (std::exchange(region.has_stale_bounds, false)) {
    for (std::vector<Opening>* openings : {&region.releases, &region.expiries}) {
      for (Opening& opening : *openings) opening = {opening.time, opening.first, opening.count};
    }
  }
  SimTime start = never;
  for (const NodeRequest& request : requests) {
    Sweep sweep(*this, region, request, usable, length, owner);
    const SimTime time = sweep.find_start(from, min_time(horizon_, start - SimTime{1}));
    if (time == never) continue;
    start = time;
    choose_offers(request);
  }
  if (start == never) return false;
  const SimTime first = resolution_.floor(start);
  const SimTime end = resolution_.floor(start + length);
  if (first == end) return true;
  for (const NodeOffer& offer : best_) set_aside(offer.node, first, end, planned_job);
  return true;
}

}  // namespace farm::policies
