#pragma once

#include <cstdint>
#include <filesystem>

// What this process may use of a machine that it shares. `root` holds /proc and /sys.
namespace farm::experiments {

inline constexpr int most_threads = 4096;

/// The least of the CPUs that its affinity, its Slurm allocation and its cgroups' quotas allow.
int available_threads(const std::filesystem::path& root = "/");

/// The bytes that it can still take: the least that the machine, its cgroups, its Slurm allocation and its own limits
/// leave, when it runs that many threads.
std::int64_t available_memory(int threads, const std::filesystem::path& root = "/");

/// The most bytes that it has held so far.
std::int64_t peak_memory();

}  // namespace farm::experiments
