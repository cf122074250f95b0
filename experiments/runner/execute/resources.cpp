#include "experiments/runner/execute/resources.hpp"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "experiments/text/quantities.hpp"

namespace farm::experiments {
namespace {

using Amount = std::optional<std::int64_t>;
constexpr std::int64_t kibibyte = 1 << 10;
constexpr std::int64_t mebibyte = 1 << 20;

/// Nothing for "max", -1 and the like, which mean no limit.
Amount next_amount(std::istream& words) {
  std::int64_t amount = 0;
  return words >> amount && amount > 0 ? Amount(amount) : std::nullopt;
}

Amount amount_in(const std::filesystem::path& file) {
  std::ifstream words(file);
  return next_amount(words);
}

/// The number on the line that starts with `name`.
Amount amount_in(const std::filesystem::path& file, std::string_view name) {
  std::ifstream words(file);
  for (std::string word; words >> word;) {
    if (word == name) return next_amount(words);
  }
  return std::nullopt;
}

Amount environment_amount(const char* name) {
  const char* text = std::getenv(name);
  const Amount amount = text == nullptr ? std::nullopt : parse_integer(text);
  return amount && *amount > 0 && *amount <= std::numeric_limits<int>::max() ? amount : std::nullopt;
}

/// The folders of this process's cgroups and all above them: those of version 2, and those of one version 1 controller.
std::vector<std::filesystem::path> cgroup_folders(const std::filesystem::path& root, const std::string& controller) {
  std::vector<std::filesystem::path> folders;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(memberships, id, ':') &&
                                           std::getline(memberships, controllers, ':') &&
                                           std::getline(memberships, group);) {
    if (!controllers.empty() && ("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
    folders.push_back(root / "sys/fs/cgroup" / (controllers.empty() ? "" : controller));
    for (const auto& part : std::filesystem::path(group).relative_path()) folders.push_back(folders.back() / part);
  }
  return folders;
}

Amount cpu_quota(const std::filesystem::path& cgroup) {
  std::ifstream both(cgroup / "cpu.max");
  const Amount quota = both ? next_amount(both) : amount_in(cgroup / "cpu.cfs_quota_us");
  const Amount period = both ? next_amount(both) : amount_in(cgroup / "cpu.cfs_period_us");
  if (!quota || !period) return std::nullopt;
  return (*quota + *period - 1) / *period;
}

/// The page cache gives way, so only anonymous memory counts as used.
Amount memory_left(const std::filesystem::path& cgroup) {
  if (const Amount limit = amount_in(cgroup / "memory.max")) {
    return *limit - amount_in(cgroup / "memory.stat", "anon").value_or(0);
  }
  if (const Amount limit = amount_in(cgroup / "memory.limit_in_bytes")) {
    return *limit - amount_in(cgroup / "memory.stat", "total_rss").value_or(0);
  }
  return std::nullopt;
}

Amount slurm_cpus() {
  const Amount for_task = environment_amount("SLURM_CPUS_PER_TASK");
  return for_task ? for_task : environment_amount("SLURM_CPUS_ON_NODE");
}

Amount slurm_memory() {
  if (const Amount for_node = environment_amount("SLURM_MEM_PER_NODE")) return *for_node * mebibyte;
  const Amount for_cpu = environment_amount("SLURM_MEM_PER_CPU");
  if (!for_cpu) return std::nullopt;
  return *for_cpu * mebibyte * std::min<std::int64_t>(slurm_cpus().value_or(1), most_threads);
}

Amount process_limit(int resource) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur > std::numeric_limits<std::int64_t>::max())
    return std::nullopt;
  return static_cast<std::int64_t>(limit.rlim_cur);
}

int affinity_cpus() {
  std::vector<cpu_set_t> allowed(most_threads / CPU_SETSIZE * 2);
  const std::size_t size = allowed.size() * sizeof(cpu_set_t);
  return sched_getaffinity(0, size, allowed.data()) == 0 ? CPU_COUNT_S(size, allowed.data()) : 1;
}

}  // namespace

int available_threads(const std::filesystem::path& root) {
  std::int64_t least = std::min(affinity_cpus(), most_threads);
  least = std::min(least, slurm_cpus().value_or(least));
  for (const auto& cgroup : cgroup_folders(root, "cpu")) least = std::min(least, cpu_quota(cgroup).value_or(least));
  return static_cast<int>(least);
}

std::int64_t available_memory(int threads, const std::filesystem::path& root) {
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  const auto lower = [&](Amount limit, std::int64_t used) { least = limit ? std::min(least, *limit - used) : least; };
  const auto own = [&](std::string_view name) {
    return amount_in(root / "proc/self/status", name).value_or(0) * kibibyte;
  };

  if (const Amount free = amount_in(root / "proc/meminfo", "MemAvailable:")) least = *free * kibibyte;
  for (const auto& cgroup : cgroup_folders(root, "memory")) lower(memory_left(cgroup), 0);
  lower(slurm_memory(), own("VmRSS:"));
  lower(process_limit(RLIMIT_DATA), own("VmData:"));
  constexpr std::int64_t addresses_per_thread = 72 * mebibyte;  // Its stack and its malloc arena.
  lower(process_limit(RLIMIT_AS), own("VmSize:") + threads * addresses_per_thread);
  return std::max<std::int64_t>(least, 0);
}

std::int64_t peak_memory() { return amount_in("/proc/self/status", "VmHWM:").value_or(0) * kibibyte; }

}  // namespace farm::experiments
