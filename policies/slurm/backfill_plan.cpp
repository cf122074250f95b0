#include "policies/slurm/backfill_plan.hpp"

#include <algorithm>
#include <utility>

namespace farm::policies {

/// Goes through the openings in order of time, until enough nodes are free and clear for one request.
class BackfillPlan::Sweep {
 public:
  Sweep(BackfillPlan& plan, const NodeRequest& request, const NodeSet& usable, SimTime length, int owner)
      : plan_(plan),
        request_(request),
        usable_(usable),
        length_(length),
        owner_(owner),
        release_(plan.releases_.begin()) {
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
    const bool is_now = from == plan_.view_.now();
    request_.nodes->find_shared(usable_, is_now ? plan_.selector_.open_nodes(request_) : usable_, [&](NodeId node) {
      consider(node, from);
      return false;
    });
    if (is_enough(from)) return from;
    expiry_ = std::ranges::upper_bound(plan_.expiries_, from, {}, &Opening::time);
    earliest_ = from + std::chrono::seconds{1};  // A job that is past its limit is expected to end at any moment.
    for (SimTime not_before = -never;;) {
      const SimTime released = release_ == plan_.releases_.end() ? never : max_time(release_->time, earliest_);
      const SimTime time = min_time(released, expiry_ == plan_.expiries_.end() ? never : expiry_->time);
      if (time > latest) return never;
      bool has_grown = false;
      for (; expiry_ != plan_.expiries_.end() && expiry_->time == time; ++expiry_)
        has_grown |= open(*expiry_, time, false);
      const bool needs_no_release = has_grown && is_enough(time);
      for (; released == time && release_ != plan_.releases_.end() && release_->time <= time; ++release_)
        has_grown |= open(*release_, time, true);
      if (time < not_before || !(has_grown || time == not_before) || !is_enough(time)) continue;
      if (needs_no_release || not_before != -never || (not_before = end_of_batch(time)) == time) return time;
    }
  }

 private:
  bool is_usable(NodeId node) const { return request_.nodes->contains(node) && usable_.contains(node); }

  bool open(const Opening& opening, SimTime time, bool is_release) {
    bool has_grown = false;
    for (NodeId node = opening.first; node < opening.first + opening.count; ++node) {
      if (is_usable(node)) has_grown |= consider(node, time, is_release);
    }
    return has_grown;
  }

  bool consider(NodeId node, SimTime time, bool is_release = false) {
    const SimTime until = plan_.clear_until(node, time, owner_);
    if (until <= time + length_) return false;
    if (is_release) first_release_ = min_time(first_release_, time);
    const int room = room_in(plan_.free_at(node, time), node);
    if (room < 0) return false;
    int& place = plan_.nodes_[node].offer;
    if (place < 0) {
      place = static_cast<int>(plan_.offers_.size());
      plan_.offers_.push_back({node, 0});
      plan_.offers_until_.push_back(until);
    }
    pieces_ += room - std::exchange(plan_.offers_[place].pieces, room);
    plan_.offers_until_[place] = until;
    soonest_until_ = min_time(soonest_until_, until);
    return true;
  }

  int room_in(const Amounts& free, NodeId node) const {
    const Demand& demand = request_.main->demand;
    if (!free.hold(demand) ||
        (request_.remainder != nullptr && !request_.main->suit(plan_.view_.cluster().type_id(node)))) {
      return request_.remainder != nullptr && free.hold(request_.remainder->demand) ? 0 : -1;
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
    auto last = std::ranges::upper_bound(release_, plan_.releases_.end(), origin + window, {}, &Opening::time);
    while (last-- != release_) {
      for (NodeId node = last->first; node < last->first + last->count; ++node) {
        if (is_usable(node) && plan_.is_clear(node, needed, needed + length_, owner_)) return last->time;
      }
    }
    return needed;
  }

  BackfillPlan& plan_;
  const NodeRequest& request_;
  const NodeSet& usable_;
  SimTime length_;
  int owner_;
  std::vector<Opening>::iterator release_;
  std::vector<Opening>::iterator expiry_;
  SimTime earliest_{};
  SimTime first_release_ = never;  ///< On a node that the job could use.
  SimTime soonest_until_ = SimTime::max();
  std::int64_t pieces_ = 0;
};

BackfillPlan::BackfillPlan(const View& view, NodeSelector& selector, const Options& options)
    : view_(view),
      selector_(selector),
      window_(std::chrono::minutes{options.count("bf_window")}),
      resolution_(view, options, "backfill resolution", options.duration("bf_resolution")) {
  for (NodeId node = 0; node < view.cluster().node_count(); ++node) {
    const NodeType& type = view.cluster().type_of(node);
    nodes_.push_back({.capacity = {type.capacity(), type.cpus, type.memory}});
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
    releases_.insert(std::ranges::upper_bound(releases_, release), release);
  }
}

void BackfillPlan::remove_running(const Running& running) {
  for (const Piece& piece : running.allocation) {
    hold(piece, ends_[running.slot], -1);
    releases_.erase(std::ranges::lower_bound(releases_, Opening{ends_[running.slot], piece.node, piece.nodes}));
  }
}

void BackfillPlan::begin_cycle() {
  for (const Opening& expiry : expiries_) {
    for (NodeId node = expiry.first; node < expiry.first + expiry.count; ++node) nodes_[node].first_interval = -1;
  }
  expiries_.clear();
  intervals_.clear();
  horizon_ = view_.now() + window_;
}

void BackfillPlan::set_aside(NodeId node, SimTime start, SimTime end, int owner) {
  intervals_.push_back(
      {start, end, owner, std::exchange(nodes_[node].first_interval, static_cast<int>(intervals_.size()))});
  const auto place = std::ranges::upper_bound(expiries_, end, {}, &Opening::time);
  if (place != expiries_.begin() && place[-1].time == end && place[-1].first + place[-1].count == node) {
    ++place[-1].count;
  } else {
    expiries_.insert(place, {end, node, 1});
  }
}

bool BackfillPlan::reserve(std::span<const NodeRequest> requests, const NodeSet& usable, SimTime from, SimTime length,
                           int owner) {
  SimTime start = never;
  for (const NodeRequest& request : requests) {
    Sweep sweep(*this, request, usable, length, owner);
    const SimTime time = sweep.find_start(from, min_time(horizon_, start - SimTime{1}));
    if (time == never) continue;
    start = time;
    if (offers_.size() > 1) std::ranges::sort(offers_, {}, &NodeOffer::node);
    const std::span<const NodeOffer> chosen = selector_.choose(request, offers_);
    best_.assign(chosen.begin(), chosen.end());
  }
  if (start == never) return false;
  const SimTime first = resolution_.floor(start);
  const SimTime end = resolution_.floor(start + length);
  if (first == end) return true;
  for (const NodeOffer& offer : best_) set_aside(offer.node, first, end, planned_job);
  return true;
}

}  // namespace farm::policies
