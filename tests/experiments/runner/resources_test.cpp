#include "experiments/runner/execute/resources.hpp"

#include <gtest/gtest.h>

#include <stdexcept>
#include <thread>

#include "experiments/runner/execute/fan_out.hpp"
#include "experiments/runner/execute/memory_gate.hpp"
#include "tests/experiments/runner/scratch_folder.hpp"

namespace farm::experiments {
namespace {

TEST(Resources, FollowTheTightestCgroupAboveTheProcess) {
  const ScratchFolder root;
  root.write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB\n");
  root.write("proc/self/cgroup", "0::/job/step\n");
  EXPECT_EQ(available_memory(1, root.path()), 8000 * 1024);
  root.write("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
  root.write("sys/fs/cgroup/job/cpu.max", "50000 100000\n");
  root.write("sys/fs/cgroup/job/memory.max", "5000\n");
  root.write("sys/fs/cgroup/job/memory.stat", "anon 1000\nfile 3900\n");
  EXPECT_EQ(available_threads(root.path()), 1);
  EXPECT_EQ(available_memory(1, root.path()), 4000);
}

TEST(Resources, FollowCgroupsOfVersionOne) {
  const ScratchFolder root;
  root.write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/job\n3:memory:/job\n");
  root.write("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "-1\n");
  root.write("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(available_threads(root.path()), available_threads(root.path() / "no cgroups"));
  root.write("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "100000\n");
  root.write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "7000\n");
  root.write("sys/fs/cgroup/memory/job/memory.stat", "rss 5\ntotal_rss 500\n");
  EXPECT_EQ(available_threads(root.path()), 1);
  EXPECT_EQ(available_memory(1, root.path()), 6500);
}

TEST(FanOut, DoesEachTaskOnceAndNoMoreAtOnceThanMemoryAllows) {
  MemoryGate gate(100);
  std::vector<std::atomic<int>> times_done(200);
  std::atomic<int> in_use = 0;
  std::atomic<bool> stop = false;
  const auto work = [&](std::size_t task, int) {
    const int bytes = task % 10 == 0 ? 150 : 40;
    const MemoryGate::Pass pass(gate, bytes);
    EXPECT_LE(in_use += bytes, std::max(bytes, 100));
    std::this_thread::sleep_for(std::chrono::microseconds{200});
    in_use -= bytes;
    ++times_done[task];
  };
  fan_out({.tasks = times_done.size(), .threads = 4, .work = work, .tick = [] {}}, stop);
  for (const std::atomic<int>& times : times_done) EXPECT_EQ(times, 1);
}

TEST(FanOut, UsesAllItsThreadsAndPassesOnAnException) {
  constexpr int threads = 5;
  std::atomic<int> waiting = 0;
  std::atomic<bool> stop = false;
  const auto work = [&](std::size_t, int) {
    ++waiting;
    while (!stop) std::this_thread::sleep_for(std::chrono::milliseconds{1});
  };
  int ticks = 0;
  const auto tick = [&] {
    if (waiting == threads || ++ticks == 200) throw std::range_error("enough");
  };
  EXPECT_THROW(fan_out({.tasks = 100, .threads = threads, .work = work, .tick = tick}, stop), std::range_error);
  EXPECT_EQ(waiting, threads);
}

}  // namespace
}  // namespace farm::experiments
