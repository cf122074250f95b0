#include "experiments/fit/source_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

namespace farm::experiments {
namespace {

template <class T>
std::string weights_text(const std::vector<Weighted<T>>& values) {
  if (values.size() == 1) return fmt::to_string(values.front().value);
  std::vector<std::string> entries;
  entries.reserve(values.size());
  for (const auto& [value, weight] : values) entries.push_back(fmt::format("{}: {}", value, weight));
  return fmt::format("{{{}}}", fmt::join(entries, ", "));
}

std::string quantiles_text(const Distribution& distribution) {
  const auto& quantiles = std::get<Quantiles>(distribution);
  std::vector<std::string> entries;
  entries.reserve(quantiles.points.size() + 1);
  for (const auto& [probability, value] : quantiles.points)
    entries.push_back(fmt::format("{}: {}", probability, value));
  if (quantiles.mean) entries.push_back(fmt::format("mean: {}", *quantiles.mean));
  return fmt::format("{{quantiles: {{{}}}}}", fmt::join(entries, ", "));
}

std::string size_text(const SizeClass& size) {
  std::string text = fmt::format("      - share: {}\n", size.share);
  const auto add = [&](std::string_view key, const std::string& value) {
    text += fmt::format("        {}: {}\n", key, value);
  };
  const auto add_amount = [&](std::string_view key, const Distribution& amount, std::string_view unit) {
    if (const double value = std::get<Constant>(amount).value; value > 0) add(key, fmt::format("{}{}", value, unit));
  };
  add("gpus", weights_text(std::get<Empirical>(size.gpus).values));
  add_amount("gpu_memory", size.gpu_memory, "MiB");
  add_amount(size.cpus_are_per_gpu ? "cpus_per_gpu" : "cpus", size.cpus, "");
  add_amount(size.memory_is_per_gpu ? "memory_per_gpu" : "memory", size.memory, "MiB");
  add("duration", quantiles_text(size.duration));
  if (size.estimate_factor) add("estimate_factor", quantiles_text(*size.estimate_factor));
  if (size.type == JobType::inference) add("type", "inference");
  if (!size.priority.empty()) add("priority", weights_text(size.priority));
  return text;
}

std::string arrivals_text(const Arrivals& arrivals) {
  std::string text;
  if (const auto* burst = std::get_if<Lognormal>(&arrivals.burst_size)) {
    text += fmt::format(
        "\n      burst_size: {{lognormal: {{median: {}, sigma: {}}}}}\n      burst_time: {}\n      similarity: {}",
        burst->median, burst->sigma, arrivals.burst_time, arrivals.similarity);
  }
  if (!arrivals.daily.empty()) {
    text += fmt::format("\n      daily: [{}]\n      blend_daily: {}", fmt::join(arrivals.daily, ", "),
                        arrivals.blend_daily);
  }
  return fmt::format("    arrivals:{}\n", text.empty() ? " poisson" : text);
}

}  // namespace

std::string fitted_source_text(const Source& source) {
  std::string text = "sources:\n  fitted:\n" + arrivals_text(source.arrivals) + "    sizes:\n";
  for (const SizeClass& size : source.sizes) text += size_text(size);
  return text;
}

}  // namespace farm::experiments
