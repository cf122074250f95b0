#include "experiments/python/session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

namespace farm::python {
namespace {

class OnNodes final : public RankingPlacement {
 public:
  explicit OnNodes(const std::vector<NodeId>& nodes) : nodes_(nodes) {}

 private:
  std::vector<NodeId> rank(policies::Search& search, int /*wanted*/) override {
    std::vector<NodeId> ranked;
    for (const NodeId node : nodes_) {
      if (node < 0 || node >= search.view().cluster().node_count()) {
        throw RunError(fmt::format("there is no node {}", node));
      }
      if (has_room(search, node)) ranked.push_back(node);
    }
    return ranked;
  }

  const std::vector<NodeId>& nodes_;
};

}  // namespace

Session::Session(const View& view, std::unique_ptr<policies::Placement> placement, bool keeps_events)
    : view_(view), placement_(std::move(placement)), keeps_events_(keeps_events), is_fill_(policies::is_fill(view)) {
  view.listen(*this);
  if (placement_) view.setup().spreads_jobs = placement_->spreads_jobs();
}

Session& Session::at(const Link& link) {
  if (*link == nullptr) throw RunError("this belongs to a run that has ended; keep its values instead");
  return **link;
}

JobId Session::next_waiting(int& turn) const {
  for (auto entry = waiting_.upper_bound(turn); entry != waiting_.end(); ++entry) {
    turn = entry->first;
    if (view_.is_waiting(entry->second.job)) return entry->second.job;
  }
  return no_job;
}

const Limit* Session::limit_on(JobId job) const {
  for (const Limit* limit : view_.limits()) {
    if (limit->check(job) != LimitVerdict::allows) return limit;
  }
  return nullptr;
}

std::optional<std::vector<NodeGpus>> Session::nodes_for(JobId job, int gpus) const {
  const Cluster& cluster = view_.cluster();
  std::vector<NodeGpus> held =
      view_.is_running(job) ? nodes_of(view_.running(job).allocation) : std::vector<NodeGpus>{};
  if (gpus == std::transform_reduce(held.begin(), held.end(), 0, std::plus(), std::mem_fn(&NodeGpus::gpus)))
    return held;
  std::vector<NodeGpus> offers = held;
  for (NodeId node = 0; node < cluster.node_count(); ++node) {
    const int idle = view_.space().node(node).idle;
    if (idle == 0 || !std::ranges::binary_search(view_.shape_of(job).eligible, cluster.type_id(node))) continue;
    const auto own = std::ranges::lower_bound(held, node, {}, &NodeGpus::node);
    (own != held.end() && own->node == node ? offers[own - held.begin()] : offers.emplace_back(NodeGpus{node})).gpus +=
        idle;
  }
  const auto is_larger = [](const NodeGpus& one, const NodeGpus& other) { return one.gpus > other.gpus; };
  std::stable_sort(offers.begin(), offers.begin() + std::ssize(held), is_larger);
  std::stable_sort(offers.begin() + std::ssize(held), offers.end(), is_larger);
  std::vector<NodeGpus> chosen;
  for (const NodeGpus& offer : offers) {
    if (gpus == 0 || cluster.type_of(offer.node).cluster != cluster.type_of(offers.front().node).cluster) continue;
    gpus -= chosen.emplace_back(NodeGpus{offer.node, std::min(offer.gpus, gpus)}).gpus;
  }
  return gpus == 0 ? std::optional(chosen) : std::nullopt;
}

Actions& Session::actions() const {
  if (actions_ == nullptr) throw RunError("only a whole policy or a Simulation can act, and only at a decision");
  return *actions_;
}

bool Session::try_start(JobId job, const std::vector<NodeId>* nodes) {
  Actions& acts = actions();
  if (!view_.is_waiting(job)) throw RunError(fmt::format("cannot start job number {}, which is not waiting", job));
  const Shape& shape = view_.shape_of(job);
  const bool may_spread = nodes == nullptr && placement_->spreads_jobs();
  if ((!may_spread && !view_.space().fits(shape)) || limit_on(job) != nullptr) return false;
  {
    // A placement in Python must not act while the search has capacity on trial.
    const auto resume = [&acts](Session* session) { session->actions_ = &acts; };
    const std::unique_ptr<Session, decltype(resume)> pause(this, resume);
    actions_ = nullptr;
    policies::Search search(view_, acts, job, shape, nullptr, allocation_);
    if (!(nodes == nullptr ? placement_->place(search) : OnNodes(*nodes).place(search))) return false;
  }
  acts.start(job, allocation_);
  return true;
}

void Session::on_arrival(JobId job) {
  if (is_fill_) waiting_.clear();  // A fill has dropped them.
  if (job >= std::ssize(turns_)) turns_.resize(2 * static_cast<std::size_t>(job) + 1);
  turns_[job] = view_.arrivals();
  waiting_.emplace_hint(waiting_.end(), turns_[job], Queued{job, view_.shape_of(job).gpus()});
  if (keeps_events_) events_.push_back({Event::Kind::arrival, job});
}

void Session::on_start(const Running& running) {
  waiting_.erase(turns_[running.job]);
  if (keeps_events_) events_.push_back({Event::Kind::start, running.job});
}

void Session::on_stop(const Running& running, StopReason reason) {
  if (!is_final(reason)) waiting_.emplace(turns_[running.job], Queued{running.job, view_.shape_of(running.job).gpus()});
  if (keeps_events_) events_.push_back({Event::Kind::stop, running.job, reason});
}

bool RankingPlacement::has_room(policies::Search& search, NodeId node) {
  return std::ranges::binary_search(search.types(), search.view().cluster().type_id(node)) && search.spot_on(node);
}

std::optional<Spot> RankingPlacement::choose(policies::Search& search) {
  const std::vector<NodeId> ranked = rank(search, 1);
  return ranked.empty() ? std::nullopt : search.spot_on(ranked.front());
}

bool RankingPlacement::choose_whole_nodes(policies::Search& search, int count) {
  for (const NodeId node : rank(search, count)) {
    if (std::ranges::count(search.allocation(), node, &Piece::node) > 0 || !search.admits({node})) continue;
    search.add({node});
    if (--count == 0) return true;
  }
  return false;
}

}  // namespace farm::python
