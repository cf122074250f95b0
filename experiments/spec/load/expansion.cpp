#include "experiments/spec/load/expansion.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "engine/effects/grid/host_kinds.hpp"
#include "engine/run/notes.hpp"
#include "experiments/spec/keys/common/section.hpp"
#include "experiments/spec/keys/run_keys.hpp"
#include "experiments/spec/keys/sections.hpp"
#include "experiments/spec/load/identity.hpp"
#include "experiments/spec/load/main_metrics.hpp"
#include "experiments/spec/study/axes.hpp"
#include "experiments/traces/describe/rejection.hpp"

namespace farm::experiments {
namespace {

ScenarioSettings bind_sections(const Value& spec, Inputs& inputs) {
  ScenarioSettings settings;
  for (const Section& section : all_sections()) {
    if (section.bind != nullptr) section.bind(spec, inputs, settings);
  }
  return settings;
}

Value simplified(Value spec) {
  for (const Section& section : all_sections()) {
    if (section.simplify != nullptr) spec = section.simplify(spec);
  }
  return spec;
}

[[noreturn]] void refuse_too_many_runs(const Study& study, std::int64_t runs) {
  nearest_written(study.base, "replications")
      .refuse(fmt::format("the plan has {} runs, and the limit is {}", runs, most_runs),
              "lower replications, or sweep fewer values");
}

/// As many runs as can be counted without reading a trace, so that a plan far past the limit is refused at once.
std::int64_t least_runs(const Type& root, const Study& study, std::span<const ScenarioChoice> choices) {
  std::int64_t runs = 0;
  for (const ScenarioChoice& choice : choices) {
    std::vector<const Assignment*> changes = choice.changes;
    std::erase_if(changes, [](const Assignment* change) { return !bears_on_replications(change->key->steps); });
    runs += replications_without_windows(spec_with(root, study, changes)) * std::ssize(choice.cells);
  }
  return runs;
}

/// The count of rejected jobs alone would not show why they are.
std::vector<std::string> notes_on_rejections(const Scenario& scenario) {
  constexpr std::size_t most_causes = 8;
  std::set<std::pair<traces::Rejection, bool>> causes;
  std::vector<std::string> notes;
  for (const Shape& shape : scenario.workload().shapes()) {
    if (shape.can_run() || causes.size() == most_causes) continue;
    const Request& request = shape.request;
    const bool fits_smaller =
        request.is_elastic() && make_shape(resized(request, request.least_gpus()), scenario.cluster()).can_run();
    const traces::Rejection why = traces::why_rejected(request, scenario.cluster());
    if (!causes.emplace(why, fits_smaller).second) continue;
    notes.push_back(fmt::format("{}jobs that ask for {} {}, since {}; one has {}", fits_smaller ? "elastic " : "",
                                why.asked, fits_smaller ? "run only under a policy that shrinks them" : "are rejected",
                                why.lack, traces::size_text(request)));
  }
  return notes;
}

/// Nodes with GPUs that are in none of the ways to lay out any job, such as those of a pool that nobody asks for.
std::optional<std::string> note_on_unusable_nodes(const Scenario& scenario) {
  const Cluster& cluster = scenario.cluster();
  std::set<TypeId> usable;
  for (const Shape& shape : scenario.workload().shapes()) {
    for (const Layout& layout : shape.layouts) {
      for (const Pieces* pieces : {&layout.whole, &layout.rest}) {
        if (pieces->count > 0) usable.insert(pieces->types.begin(), pieces->types.end());
      }
    }
  }
  constexpr std::size_t most_named = 4;
  std::vector<std::string> names;
  int nodes = 0;
  for (TypeId id = 0; id < std::ssize(cluster.types()); ++id) {
    const NodeType& type = cluster.types()[id];
    if (type.gpus == 0 || cluster.count_of(id) == 0 || usable.contains(id)) continue;
    nodes += cluster.count_of(id);
    if (names.size() > most_named) continue;
    const std::string device = type.accelerator == Accelerator::npu ? "NPU" : "GPU";
    std::string name =
        fmt::format("{} with {} x {}", cluster.count_of(id), type.gpus, type.model.empty() ? device : type.model);
    if (!type.pools.empty()) name += fmt::format(" in pool {}", fmt::join(type.pools, " and "));
    names.push_back(names.size() < most_named ? name : "and others");
  }
  if (nodes == 0) return std::nullopt;
  return fmt::format(
      "no job can use {} of the {} nodes ({}): each asks for another model or pool, or for more than they have", nodes,
      cluster.node_count(), fmt::join(names, "; "));
}

class Expansion {
 public:
  Expansion(const Type& root, const Study& study, std::shared_ptr<Inputs> inputs)
      : root_(root), study_(study), inputs_(std::move(inputs)) {
    plan_.axes = axes_of(study);
    plan_.notes = study.notes;
  }

  void add_scenario(const ScenarioChoice& choice) {
    const Value spec = spec_with(root_, study_, choice.changes);
    std::vector<std::string> lines = identity_lines(root_, simplified(spec), *inputs_);
    const auto [known, is_new] = facts_.try_emplace(fmt::format("{}", fmt::join(lines, "\n")));
    if (is_new) known->second = build(spec, choice);
    Cell common{.scenario = built_.size(), .expected_load = known->second.expected_load};
    read_run_keys(spec, known->second.windows, common);
    built_.push_back({spec, known->second.gpus, known->second.unrated});

    if (common.seed != Cell{}.seed) lines.push_back(fmt::format("seed = {}", common.seed));
    lines.emplace_back("policy = ");
    std::ranges::sort(lines);
    const auto policy_line = std::ranges::find(lines, "policy = ");
    for (const CellChoice& chosen : choice.cells) {
      Cell& cell = plan_.cells.emplace_back(common);
      cell.coordinates = on_axes(study_, chosen.coordinates);
      cell.policy_label = chosen.policy->label;
      cell.policy = chosen.policy->resolved;
      for (const auto& [part, key] : cell.policy.needs) {
        if (!spec[key]) add_note(fmt::format("{} has nothing to go by without {}; add \"{}: {{}}\"", part, key, key));
      }
      *policy_line = "policy = " + cell.policy.description;
      cell.settings = fmt::format("{}\n", fmt::join(lines, "\n"));
      runs_ += cell.replications;
    }
  }

  Plan finish() && {
    if (runs_ > most_runs) refuse_too_many_runs(study_, runs_);
    for (const auto& [note, scenarios] : unusable_nodes_) {
      add_note(scenarios < facts_.size() ? "in some scenarios, " + note : note);
    }
    for (const Section& section : all_sections()) {
      if (section.review != nullptr) section.review(built_, plan_.notes);
    }
    for (const BuiltScenario& scenario : built_) {
      plan_.scenarios.emplace_back([spec = scenario.spec, inputs = inputs_, largest_node = largest_node_] {
        ScenarioSettings settings = bind_sections(spec, *inputs);
        settings.largest_node = largest_node;
        return Scenario(std::move(settings));
      });
    }
    if (!study_.base["metrics"]) plan_.metrics = main_metrics_.of(plan_.cells.front());
    return std::move(plan_);
  }

 private:
  /// What only building a scenario tells.
  struct Facts {
    std::int64_t gpus = 0;
    std::optional<int> windows;
    double expected_load = 0;
    UnratedModels unrated;
  };

  Facts build(const Value& spec, const ScenarioChoice& choice) {
    try {
      const Scenario scenario(bind_sections(spec, *inputs_));
      for (const NodeType& type : scenario.cluster().types()) largest_node_ = std::max(largest_node_, type.gpus);
      main_metrics_.add(scenario);
      for (const std::string& note : scenario.workload().notes()) add_note(note);
      for (const std::string& note : tenant_notes(scenario.settings().tenants, scenario.workload().names()))
        add_note(note);
      for (const std::string& note : notes_on_effects(scenario)) add_note(note);
      for (const std::string& note : notes_on_rejections(scenario)) add_note(note);
      if (const auto note = note_on_unusable_nodes(scenario)) ++unusable_nodes_[*note];
      return {scenario.cluster().device_count(), scenario.workload().window_count(),
              scenario.workload().expected_load(),
              unrated_models(scenario, static_cast<bool>(spec["workload"]["measured_on"]))};
    } catch (const InputError& error) {
      throw placed(error, spec, choice);
    }
  }

  void add_note(const std::string& note) {
    constexpr std::size_t most_notes = 20;
    if (plan_.notes.size() > most_notes || std::ranges::find(plan_.notes, note) != plan_.notes.end()) return;
    plan_.notes.push_back(plan_.notes.size() < most_notes ? note : "further notes are left out");
  }

  /// Gives an error from the engine the file and line of its key, and says which scenario it came from.
  InputError placed(const InputError& error, const Value& spec, const ScenarioChoice& choice) const {
    InputError::Detail detail = error.detail();
    if (!detail.place.empty()) return error;
    std::string found = error.what();
    if (found.find(detail.key) == std::string::npos) found = fmt::format("{}: {}", detail.key, found);
    detail.place = nearest_written(spec, detail.key).place();
    std::vector<std::string> labels;
    for (std::size_t place = 0; place < study_.dimensions.size(); ++place) {
      const Dimension& dimension = study_.dimensions[place];
      if (dimension.is_of_policy()) continue;
      const SweptValue& level = dimension.levels[choice.cells.front().coordinates[place]];
      labels.push_back(fmt::format("{} = {}", dimension.name(), level.label));
    }
    if (!labels.empty()) found += fmt::format(" (with {})", fmt::join(labels, ", "));
    return InputError(found, detail);
  }

  const Type& root_;
  const Study& study_;
  std::shared_ptr<Inputs> inputs_;
  Plan plan_;
  MainMetrics main_metrics_;
  std::map<std::string, Facts> facts_;  ///< By identity, which scenarios that differ only in their seed share.
  std::vector<BuiltScenario> built_;
  std::int64_t runs_ = 0;
  std::map<std::string, std::size_t> unusable_nodes_;  ///< In how many distinct scenarios each note holds.
  int largest_node_ = 0;
};

}  // namespace

Plan expand_study(const Type& root, const Study& study, std::span<const ScenarioChoice> choices,
                  const std::shared_ptr<Inputs>& inputs) {
  if (const std::int64_t runs = least_runs(root, study, choices); runs > most_runs) refuse_too_many_runs(study, runs);
  Expansion expansion(root, study, inputs);
  for (const ScenarioChoice& choice : choices) expansion.add_scenario(choice);
  return std::move(expansion).finish();
}

}  // namespace farm::experiments
