#include "engine/metrics/fragmentation/usable_capacity.hpp"

#include <cmath>
#include <limits>
#include <map>
#include <tuple>

namespace farm {
namespace {

struct RequestGroup {
  std::vector<std::pair<const Shape*, double>> members;  ///< By rising host memory, each with its share.
  double share = 0;
  std::int64_t weight = 0;

  const Request& request() const { return members.front().first->request; }
};

/// The paper's order among equally popular requests, greatest first.
auto tie_order(const Request& request) { return std::tie(request.cpus, request.gpus, request.models); }

std::vector<RequestGroup> typical_groups(std::span<const Shape> shapes, Weighting weighting, double popularity) {
  std::map<Request, RequestGroup> by_request;
  double total = 0;
  for (const Shape& shape : shapes) {
    const double share = weighting == Weighting::by_jobs ? shape.job_share : shape.gpu_time_share;
    if (share <= 0 || (weighting == Weighting::by_gpu_time && !shape.can_run())) continue;
    Request request = shape.request;
    request.memory = 0;
    RequestGroup& group = by_request[request];
    group.members.emplace_back(&shape, share);
    group.share += share;
    total += share;
  }

  // Whole weights make equal shares tie exactly, however they were summed.
  std::vector<RequestGroup> groups;
  constexpr double scale = 0x1p28;
  for (auto& [request, group] : by_request) {
    group.weight = std::llround(group.share / total * scale);
    groups.push_back(std::move(group));
  }
  std::stable_sort(groups.begin(), groups.end(), [](const RequestGroup& one, const RequestGroup& other) {
    return one.weight != other.weight ? one.weight > other.weight
                                      : tie_order(one.request()) > tie_order(other.request());
  });
  std::size_t kept = 0;
  for (double sum = 0; kept < groups.size() && sum + static_cast<double>(kept) < popularity * scale; ++kept) {
    sum += static_cast<double>(groups[kept].weight);
  }
  groups.resize(kept);
  return groups;
}

}  // namespace

std::vector<TypicalRequest> typical_requests(std::span<const Shape> shapes, Weighting weighting, double popularity) {
  std::vector<TypicalRequest> requests;
  for (const RequestGroup& group : typical_groups(shapes, weighting, popularity)) {
    requests.push_back({group.members.front().first, group.weight});  // The one that the most nodes hold.
  }
  return requests;
}

std::vector<TypicalRequest> typical_requests_by_memory(std::span<const Shape> shapes, Weighting weighting) {
  std::vector<TypicalRequest> requests;
  for (const RequestGroup& group : typical_groups(shapes, weighting, usual_popularity)) {
    std::int64_t left = group.weight;
    for (const auto& [shape, share] : group.members) {
      requests.push_back({shape, static_cast<std::int64_t>(share / group.share * static_cast<double>(group.weight))});
      left -= requests.back().weight;
    }
    requests.back().weight += left;
  }
  return requests;
}

const Demand* demand_on(const Shape& shape, TypeId type) {
  for (const Layout& layout : shape.layouts) {
    const Pieces& pieces = layout.whole.count > 0 ? layout.whole : layout.rest;
    if (std::find(pieces.types.begin(), pieces.types.end(), type) != pieces.types.end()) return &pieces.demand;
  }
  return nullptr;
}

UsableTable::UsableTable(const NodeType& type, std::span<const WeightedDemand> demands) : idle_columns_(type.gpus + 1) {
  for (const auto& [demand, weight] : demands) {
    if (type.cpus != unlimited && demand.cpus > 0) cpu_sizes_.push_back(demand.cpus);
  }
  index_cpus();

  idle_.resize(std::size_t(top_row_ + 1) * idle_columns_);
  for (const auto& [demand, weight] : demands) {
    const int first_row = row_for(demand.cpus);
    const MiB memory = demand.memory_on(type);
    if (demand.is_share()) shares_.push_back({demand.share, first_row, memory, demand.slots, weight});
    for (int idle = demand.devices; idle <= type.gpus && memory <= type.gpu_memory; ++idle) {
      idle_[first_row * idle_columns_ + idle] += weight * idle * one_gpu;
    }
  }
  for (std::size_t cell = idle_columns_; cell < idle_.size(); ++cell) idle_[cell] += idle_[cell - idle_columns_];
  tabulate_shares();
}

void UsableTable::index_cpus() {
  std::sort(cpu_sizes_.begin(), cpu_sizes_.end());
  cpu_sizes_.erase(std::unique(cpu_sizes_.begin(), cpu_sizes_.end()), cpu_sizes_.end());
  if (cpu_sizes_.empty()) return;
  top_row_ = static_cast<int>(cpu_sizes_.size());
  most_cpus_ = cpu_sizes_.back();
  constexpr Milli most_ranges = 512;
  while (most_cpus_ >> cpu_shift_ > most_ranges) ++cpu_shift_;
  int row = 0;
  for (Milli cpus = 0; cpus < most_cpus_; cpus += Milli{1} << cpu_shift_) {
    while (cpu_sizes_[row] <= cpus) ++row;
    row_near_.push_back(row);
  }
}

void UsableTable::tabulate_shares() {
  std::stable_sort(shares_.begin(), shares_.end(),
                   [](const auto& one, const auto& other) { return one.share < other.share; });
  share_columns_ = static_cast<int>(shares_.size()) + 1;
  shares_within_.resize(one_gpu + 1);
  most_memory_.resize(share_columns_);
  weights_.resize(std::size_t(top_row_ + 1) * share_columns_);
  for (int count = 1; count < share_columns_; ++count) {
    const ShareRequest& request = shares_[count - 1];
    std::fill(shares_within_.begin() + request.share, shares_within_.end(), count);
    const MiB enough = request.slots.width == 0 ? request.memory : std::numeric_limits<MiB>::max();
    most_memory_[count] = std::max(most_memory_[count - 1], enough);
    for (int row = 0; row <= top_row_; ++row) {
      const std::size_t cell = std::size_t(row) * share_columns_ + count;
      weights_[cell] = weights_[cell - 1] + (request.row <= row ? request.weight : 0);
    }
  }
}

std::int64_t UsableTable::weight_with_room(int row, int count, const FreeDevice& free) const {
  std::int64_t weight = 0;
  for (const ShareRequest& request : std::span(shares_).first(count)) {
    if (request.row <= row && request.memory <= free.memory && request.slots.fit_beside(free.taken))
      weight += request.weight;
  }
  return weight;
}

UsableCapacity::UsableCapacity(const Cluster& cluster, const std::vector<TypicalRequest>& requests) {
  for (const TypicalRequest& request : requests) total_weight_ += request.weight;
  for (TypeId type = 0; type < std::ssize(cluster.types()); ++type) {
    std::vector<WeightedDemand> demands;
    for (const auto& [shape, weight] : requests) {
      const Demand* demand = demand_on(*shape, type);
      if (demand != nullptr && demand->devices > 0) demands.push_back({*demand, weight});
    }
    tables_.emplace_back(cluster.types()[type], demands);
  }
}

}  // namespace farm
