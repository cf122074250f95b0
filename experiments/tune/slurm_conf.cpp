#include "experiments/tune/slurm_conf.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <chrono>

namespace farm::experiments {
namespace {

constexpr std::array<std::string_view, 2> slurms_parts{"slurm", "multifactor"};
/// How their options begin, by where slurm.conf has them. Any others are farm's own.
constexpr std::array<std::string_view, 3> own_lines{"Priority", "Preempt", "SchedulerType"};
constexpr std::array<std::string_view, 6> scheduler_parameters{"bf_",
                                                               "default_queue_depth",
                                                               "partition_job_depth",
                                                               "sched_interval",
                                                               "batch_sched_delay",
                                                               "preempt_youngest_first"};

std::int64_t whole_seconds(const Value& time) {
  return std::chrono::round<std::chrono::seconds>(time.duration()).count();
}

std::string own_line(const std::string& name, Form form, const Value& value) {
  if (form == Form::flag) return name + (value.is_on() ? "=YES" : "=NO");
  if (form != Form::duration) return name + "=" + value.text();
  const std::int64_t seconds = whole_seconds(value);
  return fmt::format("{}={}-{:02}:{:02}:{:02}", name, seconds / 86400, seconds / 3600 % 24, seconds / 60 % 60,
                     seconds % 60);
}

}  // namespace

std::vector<std::string> slurm_conf_lines(const std::vector<Assignment>& settings) {
  std::vector<std::string> lines;
  std::vector<std::string> parameters;
  for (const auto& [key, written, value] : settings) {
    const std::vector<std::string>& steps = key->steps;
    if (!value || steps.size() != 3 || steps[0] != "policy" || std::ranges::count(slurms_parts, steps[1]) == 0)
      continue;
    const std::string& name = steps[2];
    const Form form = key->type->form;
    const auto begins = [&](std::string_view start) { return name.starts_with(start); };
    if (std::ranges::any_of(own_lines, begins)) {
      lines.push_back(own_line(name, form, value));
    } else if (std::ranges::none_of(scheduler_parameters, begins)) {
      continue;
    } else if (form != Form::flag) {
      parameters.push_back(name + "=" + (form == Form::duration ? std::to_string(whole_seconds(value)) : value.text()));
    } else if (value.is_on()) {
      parameters.push_back(name);
    } else {
      lines.push_back(fmt::format("# Leave {} out of SchedulerParameters.", name));
    }
  }
  if (parameters.empty()) return lines;
  lines.emplace_back("# Keep the other SchedulerParameters that you have, on the same line.");
  lines.push_back(fmt::format("SchedulerParameters={}", fmt::join(parameters, ",")));
  return lines;
}

}  // namespace farm::experiments
