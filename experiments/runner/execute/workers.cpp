#include "experiments/runner/execute/workers.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <deque>
#include <vector>

namespace farm::experiments {
namespace {

struct ArenaShare {
  tbb::numa_node_id node;
  int cpus;
  int threads = 0;
};

/// Shares the threads among the NUMA nodes, in proportion to the CPUs that the process may use on each.
std::vector<ArenaShare> arena_shares(int threads) {
  const std::vector<tbb::numa_node_id> nodes = tbb::info::numa_nodes();
  if (nodes.size() < 2) return {{tbb::task_arena::automatic, threads, threads}};
  std::vector<ArenaShare> shares;
  shares.reserve(nodes.size());
  for (const tbb::numa_node_id node : nodes)
    shares.push_back({node, std::max(1, tbb::info::default_concurrency(node))});
  for (int thread = 0; thread < threads; ++thread) {
    ++std::min_element(shares.begin(), shares.end(), [](const ArenaShare& one, const ArenaShare& other) {
        return one.threads * other.cpus < other.threads * one.cpus;
      })->threads;
  }
  std::erase_if(shares, [](const ArenaShare& share) { return share.threads == 0; });
  return shares;
}

}  // namespace

void run_workers(int threads, const std::function<void(int)>& worker) {
  if (threads == 1) return worker(0);
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  std::deque<tbb::task_arena> arenas;
  std::deque<tbb::task_group> groups;
  int started = 0;
  for (const ArenaShare& share : arena_shares(threads)) {
    const unsigned for_this_thread = arenas.empty() ? 1 : 0;
    arenas.emplace_back(tbb::task_arena::constraints().set_numa_id(share.node).set_max_concurrency(share.threads),
                        for_this_thread);
    tbb::task_group& group = groups.emplace_back();
    for (int slot = 0; slot < share.threads; ++slot) {
      arenas.back().enqueue(group.defer([&worker, number = started++] { worker(number); }));
    }
  }
  for (std::size_t index = 0; index < arenas.size(); ++index) arenas[index].execute([&] { groups[index].wait(); });
}

}  // namespace farm::experiments
