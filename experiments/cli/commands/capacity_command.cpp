#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <set>
#include <system_error>

#include "analysis/statistics/readable.hpp"
#include "engine/model/errors.hpp"
#include "engine/run/meters.hpp"
#include "experiments/cli/arguments/command.hpp"
#include "experiments/cli/arguments/format_option.hpp"
#include "experiments/cli/arguments/sweep_arguments.hpp"
#include "experiments/cli/commands/capacity_text.hpp"
#include "experiments/runner/execute/progress_line.hpp"
#include "experiments/runner/execute/resources.hpp"
#include "experiments/runner/store/interruption.hpp"
#include "experiments/spec/load/load_plan.hpp"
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

/// The search moves toward less load or more nodes until the target is met, so that must bring the metric nearer to it.
void require_reachable(const analysis::Target& target, bool varies_nodes) {
  const MetricTraits& traits = metric_named(target.metric).traits;
  const Tendency tendency = varies_nodes ? traits.with_more_nodes : traits.with_less_load;
  if (tendency == (target.is_upper_limit ? Tendency::falls : Tendency::rises)) return;
  throw InputError(
      fmt::format("{} cannot be counted on to bring {}", varies_nodes ? "more nodes" : "a lower load", target.text()),
      {.advice = "limit a wait, completion time, slowdown or queue from above, or wait_target_met from below; or sweep "
                 "the key with farm run"});
}

/// The node group that --vary names; nothing if it names the load.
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
  CapacityQuestion question{.node_group = node_group_from(arguments.text("vary").value_or("load"))};
  for (const std::string& text : arguments.texts("target")) {
    require_reachable(question.targets.emplace_back(target_from(text)), question.node_group.has_value());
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

/// The store of one search, whose journal lies in the working folder until the search ends. Its name stands for the
/// plan and the question, so that only the same command resumes from it and removes it.
std::unique_ptr<RunStore> open_store(const Plan& plan, const CapacityQuestion& question) {
  std::string search = PlannedRuns(plan).hash() + (question.node_group ? " nodes " + *question.node_group : " load");
  for (const analysis::Target& target : question.targets) search += fmt::format(" {} {}", target.text(), target.limit);
  const auto unsaved = [](const std::exception& fault) {
    fmt::print(stderr, "note: this search cannot be resumed if it is stopped: {}\n", fault.what());
    return std::make_unique<RunStore>();
  };
  try {
    return std::make_unique<RunStore>(fmt::format("{}.capacity-{:08x}", plan.name, hash_of(search) >> 32), false);
  } catch (const InputError& fault) {
    return unsaved(fault);  // The same search is running elsewhere.
  } catch (const std::system_error& fault) {
    return unsaved(fault);  // The folder is read-only.
  }
}

void search_cells(const Plan& plan, const CapacityQuestion& question, int threads, RunStore& store,
                  std::vector<SearchedCell>& cells) {
  ProgressLine progress(cells.size(), "cell");
  for (std::size_t done = 0; done < cells.size(); ++done) {
    const Cell& cell = *cells[done].cell;
    const auto show = [&] { progress.show(done, "searching for " + cell.policy_label); };
    show();
    Evaluator evaluator(store, threads, [&](std::size_t /*done*/, std::size_t /*total*/) { show(); });
    cells[done].answer = search_capacity(plan.scenarios[cell.scenario](), cell, question, evaluator);
    store.sync();
  }
}

int find_capacity(const Arguments& arguments, const policies::Registry& registry) {
  const analysis::Format format = format_from(arguments);
  const CapacityQuestion question = capacity_question(arguments);
  const auto threads = static_cast<int>(arguments.integer("threads", 1, most_threads).value_or(available_threads()));
  const Plan plan = plan_to_search(arguments, registry, question);
  print_notes(plan);
  const std::vector<std::size_t> axes = other_axes(plan, question);
  std::vector<SearchedCell> cells = distinct_cells(plan, axes);
  const std::unique_ptr<RunStore> store = open_store(plan, question);
  if (const std::size_t stored = store->inventory().runs.size(); stored > 0) {
    fmt::print(stderr, "resuming, with {} stored\n", analysis::counted(stored, "run"));
  }
  try {
    const InterruptionGuard guard;
    search_cells(plan, question, threads, *store, cells);
  } catch (const Interrupted& interrupted) {
    fmt::print(stderr, "interrupted: every finished run is saved; the same command resumes\n");
    return interrupted.exit_status();
  } catch (const InputError&) {
    store->discard();  // The same command would only be refused again.
    throw;
  }
  fmt::print("{}", capacity_text(plan, axes, question, cells, format));
  if (std::fflush(stdout) == 0) store->discard();
  const auto failed = [](const SearchedCell& cell) { return cell.answer.limit == Limit::failed_runs; };
  return std::any_of(cells.begin(), cells.end(), failed) ? 1 : 0;
}

}  // namespace

Command capacity_command() {
  return {.name = "capacity",
          .summary = "Find the highest load, or the fewest nodes, at which each policy meets a target",
          .operands = {{"SPEC"}},
          .options =
              {{"target", "LIMIT", "the target for a metric's mean over replications, such as 'wait_p95<30min'", true},
               {"vary", "KEY",
                "what to search over: workload.load (the default), nodes, or cluster.nodes.NAME.count for one group"},
               set_option,
               {"threads", "N", "how many runs to make at once (default: the CPUs available)"},
               format_option},
          .run = find_capacity,
          .details =
              "Examples:\n"
              "  farm capacity sweep.yaml --target 'wait_p95<30min'\n"
              "  farm capacity sweep.yaml --target 'wait_p95<30min' --vary nodes --set workload.load=0.8"};
}

}  // namespace farm::experiments
