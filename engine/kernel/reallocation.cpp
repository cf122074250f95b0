#include <fmt/format.h>

#include <algorithm>

#include "engine/kernel/simulation.hpp"

// The action `reallocate`: running jobs change their size or place, several at once.
namespace farm {
namespace {

/// In order of nodes, with each named once.
std::vector<NodeGpus> merged(std::vector<NodeGpus> nodes) {
  std::ranges::sort(nodes, {}, &NodeGpus::node);
  std::size_t kept = 0;
  for (const NodeGpus& part : nodes) {
    if (kept > 0 && nodes[kept - 1].node == part.node) {
      nodes[kept - 1].gpus += part.gpus;
    } else {
      nodes[kept++] = part;
    }
  }
  nodes.resize(kept);
  return nodes;
}

[[noreturn]] void refuse_grant(const RunState& state, JobId job, std::string_view what) {
  throw RunError(fmt::format("the policy gave job {} {}", state.id_of(job), what));
}

/// The GPUs of a grant in all. Throws RunError unless the job may run on it.
Milli checked_size(const RunState& state, const Grant& grant) {
  const Shape& shape = state.shape_of(grant.job);
  const Request& request = shape.request;
  const Cluster& cluster = state.cluster;
  std::int64_t devices = 0;
  for (const auto& [node, gpus] : grant.nodes) {
    if (node < 0 || node >= cluster.node_count() || gpus < int{request.gpus > 0} ||
        !std::ranges::binary_search(shape.eligible, cluster.type_id(node)) ||
        cluster.type_of(node).cluster != cluster.type_of(grant.nodes.front().node).cluster) {
      refuse_grant(state, grant.job, fmt::format("{} GPUs of node {}, where it may not run", gpus, node));
    }
    devices += gpus;
  }
  if (devices < request.least_devices() || devices > request.most_devices()) {
    refuse_grant(
        state, grant.job,
        fmt::format("{} GPUs, but it runs on {} to {}", devices, request.least_devices(), request.most_devices()));
  }
  return request.is_elastic() ? devices * one_gpu : request.gpus;
}

/// Names the devices. Empty if some node lacks CPUs or memory.
Allocation lay_out(const RunState& state, JobId job, const Shape& shape, const std::vector<NodeGpus>& nodes) {
  Allocation allocation;
  for (const auto& [node, gpus] : nodes) {
    if (state.space.node(node).idle < gpus) {
      refuse_grant(state, job, fmt::format("{} GPUs of node {}, which has fewer idle", gpus, node));
    }
    if (!append_part(state.space, shape, {node, gpus}, allocation)) return {};
  }
  return allocation;
}

/// The shape of a job's request at another size.
ShapeId shape_at(RunState& state, JobId job, Milli gpus) {
  const Request& asked = state.shape_of(job).request;
  if (gpus == asked.gpus) return state.job(job).shape;
  const auto unused = static_cast<ShapeId>(state.shapes.size() + state.granted_shapes.size());
  const auto [entry, is_new] = state.granted_ids.try_emplace({state.job(job).shape, gpus}, unused);
  if (is_new) state.granted_shapes.push_back(make_shape(resized(asked, gpus), state.cluster));
  return entry->second;
}

/// A time limit was chosen for the size that the job asks for. At another, all its time is credited, and `RunningJobs`
/// bounds its work instead.
void turn_limit_into_work(RunState& state, JobId job) {
  state.saved.resize(state.job_count());
  state.saved[job].limit_credit = never;
}

}  // namespace

std::vector<NodeGpus> nodes_of(const Allocation& allocation) {
  std::vector<NodeGpus> nodes;
  for (const Piece& piece : allocation) {
    for (NodeId node = piece.node; node < piece.node + piece.nodes; ++node) nodes.push_back({node, piece.device_count});
  }
  return merged(std::move(nodes));
}

bool append_part(const Space& space, const Shape& shape, NodeGpus part, Allocation& allocation) {
  const Request& request = shape.request;
  if (request.has_whole_gpus() || request.gpus == 0) {
    const Demand demand = part_of(request, std::max(part.gpus, 1), std::max(request.devices(), 1));
    if (!space.holds(part.node, demand)) return false;
    space.append_pieces({.node = part.node}, demand, allocation);
    return true;
  }
  // The layout knows what MIG rounds a share up to.
  const auto suits = [&](const Layout& layout) { return layout.rest.suit(space.cluster().type_id(part.node)); };
  const auto layout = std::ranges::find_if(shape.layouts, suits);
  const FreeNode& free = space.node(part.node);
  if (layout == shape.layouts.end() || free.idle < part.gpus) return false;
  const Demand& demand = layout->rest.demand;
  if (demand.room_on_host(free.cpus, free.memory) < part.gpus) return false;
  for (int device = 0, left = part.gpus; left > 0; ++device) {
    const int bank = device / devices_per_bank;
    const std::uint64_t bit = std::uint64_t{1} << (device % devices_per_bank);
    if ((space.idle_devices(part.node, bank) & bit) == 0) continue;
    space.append_pieces({.node = part.node, .device = device, .devices = bank == 0 ? bit : 0}, demand, allocation);
    --left;
  }
  return true;
}

void Simulation::reallocate(std::span<const Grant> grants) {
  if (!state_.space.names_nodes()) throw RunError("a policy that reallocates jobs must tell nodes apart");
  std::vector<Grant> starts;
  for (const Grant& grant : grants) {
    const bool runs = grant.job >= 0 && grant.job < state_.job_count() && view_.is_running(grant.job);
    const int handle = handle_of(grant.job, runs ? Phase::running : Phase::waiting, "reallocate");
    std::vector<NodeGpus> nodes = merged(grant.nodes);
    if (runs) {
      if (nodes == nodes_of(state_.slots[handle].allocation)) continue;
      // A restart that is under way is cut short by the new one.
      const SimTime cost = state_.restart_cost ? state_.restart_cost(grant.job) : SimTime{};
      suspend(grant.job, {.restart = max_time(cost - state_.progress_of(grant.job).pause(), SimTime{})},
              nodes.empty() ? StopReason::preempted : StopReason::resized);
    }
    if (!nodes.empty()) starts.push_back({grant.job, std::move(nodes)});
  }
  for (const Grant& grant : starts) start_on(grant);
}

void Simulation::start_on(const Grant& grant) {
  const JobId job = grant.job;
  handle_of(job, Phase::waiting, "start");
  const Milli gpus = checked_size(state_, grant);
  if (!std::ranges::all_of(state_.limits, [&](const Limit* limit) { return limit->allows_size(job, gpus); })) return;
  const ShapeId shape = shape_at(state_, job, gpus);
  const Allocation allocation = lay_out(state_, job, state_.shape(shape), grant.nodes);
  if (allocation.empty()) return;
  if (shape != state_.job(job).shape) {
    turn_limit_into_work(state_, job);
    state_.extra_gpu_time.resize(state_.job_count());
  }
  running_.begin(job, allocation, shape);
}

bool Simulation::could_run_smaller(JobId job) {
  const Request& request = state_.shape_of(job).request;
  return may_resize_ && request.is_elastic() && state_.shape(shape_at(state_, job, request.least_gpus())).can_run();
}

}  // namespace farm
