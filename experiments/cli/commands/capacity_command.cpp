#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/model/errors.hpp"
#include "engine/run/meters.hpp"
#include "experiments/cli/commands/capacity_text.hpp"
#include "experiments/cli/arguments/command.hpp"
#include "experiments/cli/arguments/format_option.hpp"
#include "experiments/cli/arguments/sweep_arguments.hpp"
#include "experiments/runner/execute/progress_line.hpp"
#include "experiments/runner/execute/resources.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/text/suggest.hpp"

namespace farm::experiments {
namespace {

/// A metric of projects is named with the project after it.
const Quantity& metric_named(std::string_view name) {
  if (const Quantity* metric = metric_of_column(name)) return *metric;
  std::vector<std::string> known;
  for (const Quantity* metric : known_metrics()) known.emplace_back(metric->name);
  throw InputError(fmt::format("unknown metric \"{}\" in --target", name), {.advice = suggest(name, known)});
}

double limit_from(std::string_view text, const Quantity& metric) {
  const bool is_time = metric.units == "s";
  const bool is_share = metric.units == "share";
  std::optional<double> limit = parse_number(text);
  if (const auto time = parse_duration(text); time && is_time) limit = to_seconds(*time);
  if (is_share && text.ends_with('%')) limit = parse_number(text.substr(0, text.size() - 1)).value_or(-1) / 100;
  if (limit && *limit >= 0 && (!is_share || *limit <= 1)) return *limit;
  throw InputError(fmt::format("\"{}\" is no limit for {}", text, metric.name),
                   {.advice = is_time    ? "write a duration, such as 30min"
                              : is_share ? "write a share, such as 5% or 0.05"
                                         : fmt::format("write a plain number ({})", metric.units)});
}

analysis::Target target_from(std::string_view text) {
  const std::size_t sign = text.find_first_of("<>");
  if (sign == std::string_view::npos) {
    throw InputError(fmt::format("--target \"{}\" has no < or >", text),
                     {.advice = "quote it for the shell, as in --target 'wait_p95<30min'"});
  }
  const std::string_view name = trimmed(text.substr(0, sign));
  const Quantity& metric = metric_named(name);
  analysis::Target target{.metric = std::string(name),
                          .units = std::string(metric.units),
                          .is_upper_limit = text[sign] == '<',
                          .allows_equal = text.substr(sign + 1).starts_with('=')};
  target.limit = limit_from(trimmed(text.substr(sign + (target.allows_equal ? 2 : 1))), metric);
  return target;
}

/// The search goes toward less load or more nodes until the target is met, so that must help.
void require_helped_by_room(const analysis::Target& target, bool varies_nodes) {
  const std::string& name = target.metric;
  const bool rises_with_room = name == "wait_target_met" || (name == "throughput" && varies_nodes);
  const bool falls_with_room = metric_named(name).traits.grows_with_backlog || name.ends_with("_utilization") ||
                               name == "offered_load" || name == "jobs_rejected" ||
                               (name == "makespan" && varies_nodes);
  if (target.is_upper_limit ? falls_with_room && !rises_with_room : rises_with_room) return;
  throw InputError(
      fmt::format("{} cannot be counted on to bring {}", varies_nodes ? "more nodes" : "a lower load", target.text()),
      {.advice = "limit a wait, completion time, slowdown or queue from above, or wait_target_met from below; or sweep "
                 "the key with farm run"});
}

/// Nothing for the load.
std::optional<std::string> node_group_from(std::string_view key) {
  constexpr std::string_view prefix = "cluster.nodes.";
  constexpr std::string_view suffix = ".count";
  if (key == "workload.load" || key == "load") return std::nullopt;
  if (key == "nodes" || key == "count" || key == "cluster.nodes" || key == "cluster.nodes.count") return "";
  if (key.starts_with(prefix) && key.ends_with(suffix)) {
    return std::string(key.substr(prefix.size(), key.size() - prefix.size() - suffix.size()));
  }
  throw InputError(fmt::format("cannot vary \"{}\"", key),
                   {.advice = "choose workload.load, nodes, or cluster.nodes.NAME.count for one of several groups"});
}

CapacityQuestion capacity_question(const Arguments& arguments) {
  CapacityQuestion question{
      .node_group = node_group_from(arguments.text("vary").value_or("load")),
      .threads = static_cast<int>(arguments.integer("threads", 1, most_threads).value_or(available_threads()))};
  for (const std::string& text : arguments.texts("target")) {
    require_helped_by_room(question.targets.emplace_back(target_from(text)), question.node_group.has_value());
  }
  if (question.targets.empty())
    throw InputError("no target is given", {.advice = "add one, such as --target 'wait_p95<30min'"});
  return question;
}

/// A search over the load needs none in the spec.
Plan plan_to_search(const Arguments& arguments, const policies::Registry& registry, const CapacityQuestion& question) {
  try {
    return plan_from(arguments, registry);
  } catch (const InputError& fault) {
    if (question.node_group || fault.detail().key != "workload") throw;
    std::vector<std::string> overrides = arguments.texts("set");
    overrides.emplace_back("workload.load=0.5");
    return load_plan(*arguments.text("SPEC"), overrides, registry);
  }
}

/// The search takes the place of a sweep over the same key.
std::vector<std::size_t> other_axes(const Plan& plan, const CapacityQuestion& question) {
  std::vector<std::size_t> axes;
  for (std::size_t place = 0; place < plan.axes.size(); ++place) {
    const std::string& key = plan.axes[place].key;
    const bool is_count = key.starts_with("cluster.nodes.") && key.ends_with(".count");
    const bool is_searched =
        question.node_group ? is_count && (question.node_group->empty() || node_group_from(key) == question.node_group)
                            : key == "workload.load" || key == "workload.rate";
    if (!is_searched) axes.push_back(place);
  }
  return axes;
}

std::vector<SearchedCell> distinct_cells(const Plan& plan, const std::vector<std::size_t>& axes) {
  std::vector<SearchedCell> cells;
  std::set<std::pair<std::string, std::vector<int>>> seen;
  for (const Cell& cell : plan.cells) {
    std::vector<int> coordinates;
    coordinates.reserve(axes.size());
    for (const std::size_t axis : axes) coordinates.push_back(cell.coordinates[axis]);
    if (seen.emplace(cell.policy_label, coordinates).second) cells.push_back({&cell});
  }
  return cells;
}

void search_cells(const Plan& plan, CapacityQuestion question, std::vector<SearchedCell>& cells) {
  ProgressLine progress(cells.size(), "cell");
  for (std::size_t done = 0; done < cells.size(); ++done) {
    const Cell& cell = *cells[done].cell;
    question.tick = [&] { progress.show(done, "searching for " + cell.policy_label); };
    cells[done].answer = search_capacity(plan.scenarios[cell.scenario](), cell, question);
  }
}

int find_capacity(const Arguments& arguments, const policies::Registry& registry) {
  const analysis::Format format = format_from(arguments);
  const CapacityQuestion question = capacity_question(arguments);
  const Plan plan = plan_to_search(arguments, registry, question);
  print_notes(plan);
  const std::vector<std::size_t> axes = other_axes(plan, question);
  std::vector<SearchedCell> cells = distinct_cells(plan, axes);
  search_cells(plan, question, cells);
  fmt::print("{}", capacity_text(plan, axes, question, cells, format));
  const auto failed = [](const SearchedCell& cell) { return cell.answer.limit == Limit::failed_runs; };
  return std::any_of(cells.begin(), cells.end(), failed) ? 1 : 0;
}

}  // namespace

Command capacity_command() {
  return {.name = "capacity",
          .summary = "Find the highest load, or the fewest nodes, at which each policy meets a target",
          .operands = {{"SPEC"}},
          .options = {{"target", "LIMIT", "a limit on a metric's mean, such as 'wait_p95<30min'", true},
                      {"vary", "KEY", "workload.load (the default), nodes, or cluster.nodes.NAME.count"},
                      set_option,
                      {"threads", "N", "runs at once (default: the CPUs that this process may use)"},
                      format_option},
          .run = find_capacity,
          .details =
              "Examples:\n"
              "  farm capacity sweep.yaml --target 'wait_p95<30min'\n"
              "  farm capacity sweep.yaml --target 'wait_p95<30min' --vary nodes --set workload.load=0.8"};
}

}  // namespace farm::experiments
