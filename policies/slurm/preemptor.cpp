#include "policies/slurm/preemptor.hpp"

#include <algorithm>
#include <utility>

#include "engine/effects/tenancy/qos.hpp"

namespace farm::policies {

Preemptor::Preemptor(const View& view, const Options& options, const Partitions& partitions)
    : view_(view),
      qos_(view.find<Qos>()),
      partitions_(partitions),
      by_partition_(!is_fill(view) && options.word("PreemptType") == "preempt/partition_prio"),
      youngest_first_(options.is_on("preempt_youngest_first")),
      exempt_time_(options.duration("PreemptExemptTime")),
      lowest_tier_(partitions[0].tier) {
  for (PartitionId id = 0; id < partitions.size(); ++id) lowest_tier_ = std::min(lowest_tier_, partitions[id].tier);
  if (qos_ == nullptr || is_fill(view) || options.word("PreemptType") != "preempt/qos") return;
  const NameId count = view.names().qos.size();
  for (NameId own = 0; own < count; ++own) {
    std::vector<bool>& row = preempts_.emplace_back();
    for (NameId other = 0; other < count; ++other) row.push_back(qos_->lists({.qos = own}, {.qos = other}));
  }
  levels_.assign(count, -1);
  for (NameId own = 0; own < count; ++own) find_level(own);
}

int Preemptor::find_level(NameId qos) {
  if (levels_[qos] >= 0) return levels_[qos];
  int level = levels_[qos] = 0;
  for (NameId other = 0; other < std::ssize(levels_); ++other) {
    if (preempts_[qos][other]) level = std::max(level, find_level(other) + 1);
  }
  return levels_[qos] = level;
}

void Preemptor::list_candidates(const Pending& pending, const NodeSet& nodes, Actions& actions) {
  candidates_.clear();
  const NameId own_qos = view_.job(pending.job).qos;
  view_.for_each_running([&](const Running& running) {
    const Job& job = view_.job(running.job);
    if (!by_partition_ && !preempts_[own_qos][job.qos]) return;
    const PartitionRule& partition = partitions_[partitions_.running_in(job, running.allocation)];
    if (!partition.preemptible || (qos_ != nullptr && !qos_->rule_of(job).preemptible) ||
        (by_partition_ && partition.tier >= partitions_[pending.partition].tier)) {
      return;
    }
    int node_count = 0;
    bool is_in_the_way = false;
    for (NodeId last = -1; const Piece& piece : running.allocation) {
      node_count += std::exchange(last, piece.node) == piece.node ? 0 : piece.nodes;
      for (NodeId node = piece.node; node < piece.node + piece.nodes; ++node)
        is_in_the_way = is_in_the_way || nodes.contains(node);
    }
    if (!is_in_the_way) return;
    if (const SimTime due = running.start + exempt_time_; due > view_.now()) {
      if (next_wake_ <= view_.now() || due < next_wake_) actions.wake_at(next_wake_ = due);
    } else if (youngest_first_) {
      candidates_.emplace_back(-running.start.count(), 0, running.job);
    } else {
      candidates_.emplace_back(by_partition_ ? partition.tier : qos_->rule_of(job).priority, node_count, running.job);
    }
  });
  std::ranges::sort(candidates_);
}

std::span<const JobId> Preemptor::victims_for(const Pending& pending, const NodeSet& nodes, Actions& actions,
                                              const std::function<bool()>& has_room) {
  list_candidates(pending, nodes, actions);
  Trial trial = actions.trial();
  const auto change = [&](JobId victim, bool stops) {
    for (const Piece& piece : view_.running(victim).allocation) stops ? trial.give(piece) : trial.take(piece);
    return has_room();
  };
  victims_.clear();
  for (auto next = candidates_.begin();; ++next) {
    if (next == candidates_.end()) return {};
    if (change(victims_.emplace_back(std::get<2>(*next)), true)) break;
  }
  // The last was needed. Those before it that are not are spared.
  for (auto victim = victims_.rbegin() + 1; victim != victims_.rend(); ++victim) {
    change(*victim, false) ? void(*victim = no_job) : void(change(*victim, true));
  }
  std::erase(victims_, no_job);
  return victims_;
}

}  // namespace farm::policies
