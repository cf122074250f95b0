#include "policies/slurm/pending_jobs.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "policies/slurm/preemptor.hpp"
#include "policies/slurm/resort.hpp"

namespace farm::policies {

PendingJobs::PendingJobs(const View& view, Order& order, NodeSelector& selector, const Preemptor& preemptor)
    : view_(view),
      order_(order),
      multifactor_(dynamic_cast<Multifactor*>(&order)),
      selector_(selector),
      preemptor_(preemptor),
      held_(view.find<HeldJobs>()),
      limits_(view.find<AccountLimits>()),
      sizes_(selector.partitions().size()),
      first_kind_(view.shapes().size(), -1) {
  if (multifactor_ != nullptr) multifactor_->leave_queue_unordered();
}

int PendingJobs::kind_of(ShapeId shape, int place) {
  if (first_kind_[shape] < 0) {
    first_kind_[shape] = kinds();
    for (const PartitionId partition : selector_.partitions().of(shape))
      kinds_.push_back(selector_.requests(shape, partition));
  }
  return first_kind_[shape] + place;
}

void PendingJobs::add(JobId id, SimTime submitted, SimTime eligible) {
  if (id >= std::ssize(first_handle_)) first_handle_.resize(2 * id + 1, -1);
  if (first_handle_[id] >= 0) return;
  const Job& job = view_.job(id);
  const std::span<const PartitionId> partitions = selector_.partitions().of(job.shape);
  for (int place = 0; place < std::ssize(partitions); ++place) {
    if (partitions.size() > 1 && limits_ != nullptr && !limits_->could_allow(id, place)) continue;
    if (spare_.empty()) {
      spare_.push_back(static_cast<int>(entries_.size()));
      entries_.emplace_back();
      keys_.emplace_back();
    }
    const int handle = spare_.back();
    spare_.pop_back();
    const PartitionId partition = partitions[place];
    const int kind = kind_of(job.shape, place);
    const Pending& pending =
        entries_[handle] = {.job = id,
                            .shape = job.shape,
                            .partition = partition,
                            .place = place,
                            .kind = kind,
                            .reservation = held_ != nullptr ? held_->reservation_of(id) : HeldJobs::no_reservation,
                            .array = held_ != nullptr ? held_->array_of(id) : 0,
                            .next = std::exchange(first_handle_[id], handle),
                            .length = backfill_length(job, selector_.partitions()[partition], view_.time_needed(id)),
                            .eligible = eligible,
                            .requests = kinds_[kind]};
    const int precedence = 2 * preemptor_.level_of(job) + int{pending.reservation != HeldJobs::no_reservation};
    keys_[handle] = {.group = -(precedence << 16) - selector_.partitions()[partition].tier,
                     .submitted = submitted,
                     .job = id,
                     .place = place,
                     .fixed_points = multifactor_ != nullptr ? multifactor_->fixed_points(id, partition) : 0,
                     .eligible = eligible,
                     .association = multifactor_ != nullptr ? multifactor_->association_of(id) : 0};
    rank(std::array{Place{handle, 0}});
    insert(handle);
    ++sizes_[partition];
  }
}

void PendingJobs::insert(int handle) {
  const auto position = position_of(handle);
  const bool follows = position != sorted_.begin() && are_alike(entries_[position[-1].handle], entries_[handle]);
  entries_[handle].series = follows ? position[-1].series : ++last_series_;
  sorted_.insert(position, {handle, entries_[handle].series});
}

bool PendingJobs::are_alike(const Pending& one, const Pending& other) const {
  const auto terms = [&](const Pending& pending) {
    const Job& job = view_.job(pending.job);
    return std::tuple(pending.kind, pending.array, pending.reservation, job.user, job.project, job.qos);
  };
  return terms(one) == terms(other);
}

void PendingJobs::remove(JobId job) {
  if (job >= std::ssize(first_handle_)) return;
  for (int handle = std::exchange(first_handle_[job], -1); handle >= 0; handle = entries_[handle].next) {
    const auto position = position_of(handle);
    if (position - sorted_.begin() < cursor_) --cursor_;
    sorted_.erase(position);
    --sizes_[entries_[handle].partition];
    spare_.push_back(handle);
  }
}

[[gnu::flatten]] void PendingJobs::refresh() {
  if (multifactor_ != nullptr ? std::exchange(ranked_at_, multifactor_->calculated()) == multifactor_->calculated()
                              : order_.stands_still())
    return;
  rank(sorted_);
  resort(sorted_, [this](const Place& one, const Place& other) { return precedes(one.handle, other.handle); });
}

void PendingJobs::rank(std::span<const Place> places) {
  if (multifactor_ == nullptr) {
    for (const Place& place : places) keys_[place.handle].priority = order_.priority_of(view_, keys_[place.handle].job);
    return;
  }
  int association = -1;
  double share_points = 0;
  for (const Place& place : places) {
    Key& key = keys_[place.handle];
    if (std::exchange(association, key.association) != key.association)
      share_points = multifactor_->share_points(association);
    key.priority.rank = -multifactor_->priority(key.fixed_points, share_points, key.eligible);
  }
}

inline bool PendingJobs::precedes(int one, int other) const {
  const Key& left = keys_[one];
  const Key& right = keys_[other];
  if (left.group != right.group) return left.group < right.group;
  if (left.priority.rank != right.priority.rank) return left.priority.rank < right.priority.rank;
  const auto tie_break = [](const Key& key) { return std::tie(key.priority.key, key.submitted, key.job, key.place); };
  return tie_break(left) < tie_break(right);
}

std::vector<PendingJobs::Place>::iterator PendingJobs::position_of(int handle) {
  return std::ranges::partition_point(sorted_, [&](const Place& other) { return precedes(other.handle, handle); });
}

}  // namespace farm::policies
