#include "engine/workload/sampling/requests.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "engine/model/cluster.hpp"
#include "engine/workload/distributions/require.hpp"
#include "engine/workload/distributions/sampler.hpp"

namespace farm {
namespace {

constexpr double most_requests_per_class = 20'000;

bool is_continuous(const Distribution& distribution) {
  return !std::holds_alternative<Constant>(distribution) && !std::holds_alternative<Empirical>(distribution);
}

/// A discrete distribution's own values, or else the means of `count` equally likely slices.
std::vector<Weighted<double>> levels_of(const Distribution& distribution, int count, const std::string& key) {
  const Sampler sampler(distribution, key);
  std::vector<Weighted<double>> levels;
  if (is_continuous(distribution)) {
    for (const double mean : sampler.slice_means(count)) levels.push_back({mean, 1.0 / count});
  } else {
    for (const Band& band : sampler.bands()) levels.push_back({band.low, band.weight});
  }
  return levels;
}

/// The nearest twentieth of a GPU, whole number up to 16, or one of four sizes in each doubling beyond.
Milli rounded_gpus(double gpus) {
  const double step = gpus < 1 ? 0.05 : (gpus < 16 ? 1 : std::exp2(std::floor(std::log2(gpus)) - 2));
  return std::llround(std::max(1.0, std::round(gpus / step)) * step * one_gpu);
}

Milli stated_gpus(double gpus, int pieces, const std::string& key) {
  const Milli amount = std::llround(gpus * one_gpu);
  const Milli each = amount / pieces;
  if ((amount > 0 || gpus == 0) && amount % pieces == 0 && (each < one_gpu || each % one_gpu == 0)) return amount;
  throw InputError(
      pieces == 1 ? fmt::format("a job asks for {} GPUs", gpus) : fmt::format("{} workers split {} GPUs", pieces, gpus),
      {.key = key, .advice = "give each job or worker a share of one GPU from 0.001 up, or a whole number of GPUs"});
}

std::map<Milli, double> gpu_amounts(const SizeClass& size, const std::string& key) {
  const int pieces = std::max(1, size.workers);
  std::map<Milli, double> amounts;
  for (const auto& [gpus, weight] : levels_of(size.gpus, 1000, key)) {
    require_within(gpus, 0, most_gpus, key, "a job's number of GPUs");
    amounts[is_continuous(size.gpus) ? pieces * rounded_gpus(gpus / pieces) : stated_gpus(gpus, pieces, key)] += weight;
  }
  return amounts;
}

}  // namespace

std::vector<Weighted<Request>> requests_of(const SizeClass& size, const std::string& key) {
  require_within(size.workers, 0, most_gpus, key + ".workers");
  // Levels multiply, so each resource gets fewer when there are more to cut.
  constexpr std::array levels_each{1, 8, 4, 3};
  const int levels =
      levels_each[is_continuous(size.gpu_memory) + is_continuous(size.cpus) + is_continuous(size.memory)];
  const auto amounts = gpu_amounts(size, key + ".gpus");
  const auto gpu_memories = levels_of(size.gpu_memory, levels, key + ".gpu_memory");
  const auto cpu_counts = levels_of(size.cpus, levels, key + ".cpus");
  const auto memories = levels_of(size.memory, levels, key + ".memory");
  require_within(static_cast<double>(amounts.size() * gpu_memories.size()) *
                     static_cast<double>(cpu_counts.size() * memories.size()),
                 1, most_requests_per_class, key, "the number of combinations of gpus, gpu_memory, cpus and memory");

  const auto whole = [](double amount) { return std::llround(std::min(amount, static_cast<double>(unlimited))); };
  std::vector<Weighted<Request>> requests;
  Request request{.workers = size.workers, .models = size.models, .pool = size.pool, .accelerator = size.accelerator};
  for (const auto& [gpus, weight] : amounts) {
    request.gpus = gpus;
    request.min_gpus = request.has_whole_gpus() ? std::min(size.min_gpus * one_gpu, gpus) : 0;
    request.max_gpus = request.has_whole_gpus() && size.max_gpus > 0 ? std::max(size.max_gpus * one_gpu, gpus) : 0;
    for (const auto& gpu_memory : gpu_memories) {
      request.gpu_memory = whole(gpu_memory.value);
      for (const auto& cpus : cpu_counts) {
        request.cpus = whole(cpus.value * one_cpu * (size.cpus_are_per_gpu ? to_gpus(gpus) : 1));
        for (const auto& memory : memories) {
          request.memory = whole(memory.value * (size.memory_is_per_gpu ? to_gpus(gpus) : 1));
          requests.push_back({request, weight * gpu_memory.weight * cpus.weight * memory.weight});
        }
      }
    }
  }
  return requests;
}

}  // namespace farm
