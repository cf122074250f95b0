#include "experiments/tune/tuning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "analysis/statistics/cells.hpp"
#include "experiments/spec/keys/sections.hpp"
#include "experiments/spec/load/combinations.hpp"
#include "experiments/spec/load/load_plan.hpp"

namespace farm::experiments {
namespace {

std::string main_metric_in(const Value& spec, const Plan& plan) {
  if (!plan.metrics.empty()) return plan.metrics.front();
  if (spec["metrics"].entries().empty()) {
    return std::string(analysis::main_metric_of(mode_names[static_cast<int>(plan.cells.front().mode)]));
  }
  return spec["metrics"].texts().front();
}

/// So that `farm compare` judges the verdict's runs by the same metric.
Value with_main_metric(const Value& spec, const std::string& name) {
  std::vector<Value> metrics{spec.as_text(name)};
  for (const Entry& other : spec["metrics"].entries()) {
    if (other.value.text() != name) metrics.push_back(other.value);
  }
  return spec.with("metrics", spec.as_list(metrics));
}

/// Without the options that the policy has from elsewhere, such as a site.
Value with_written_policy(const Type& root, const Study& study) {
  const Value& policy = study.written_policy;
  if (!policy.is_text() && !policy.is_map()) return study.base;
  return study.base.with("policy", check(root.field("policy")->type, policy));
}

/// `fragment`, with what `spec` has along the steps.
Value with_branch(const Value& fragment, const Value& spec, std::span<const std::string> steps) {
  if (steps.empty() || !spec.is_map()) return spec ? spec : Value(Value::Kind::null, "", {}, nullptr);
  const std::string& step = steps.front();
  return fragment.with(step, with_branch(fragment[step], spec[step], steps.subspan(1)));
}

}  // namespace

Tuning::Tuning(const Plan& plan, const std::filesystem::path& spec, const std::vector<std::string>& overrides,
               const policies::Registry& registry)
    : registry_(registry),
      root_(spec_type(registry)),
      inputs_(std::make_shared<Inputs>(spec.parent_path())),
      spec_(spec),
      spec_text_(plan.spec_text),
      overrides_(overrides) {
  revised([&](Study& study) {
    settle(study);
    study = study_;
  });
  tune_ = study_.base["tune"];
  if (!tune_) {
    study_.base.refuse("the spec does not say what to tune",
                       "add a section such as tune: {keys: {policy.placement: [best-fit, least-waste]}}");
  }
  read_keys();
  const Cell& cell = plan.cells.front();
  const Scenario scenario = plan.scenarios.front()();
  goal_ = read_goal(tune_, main_metric_in(study_.base, plan), scenario.workload().names());
  if (goal_.metric.name == goal_.metric.quantity->name) study_.base = with_main_metric(study_.base, goal_.metric.name);
  if (cell.mode == Mode::replay && !cell.has_windows) {
    const WorkloadSettings& workload = scenario.settings().workload;
    if (cell.replications == 1 || workload.jitter == SimTime{0}) {
      cut_into_windows(*workload.trace);
    } else {
      notes_.emplace_back(
          "The search and the verdict met the same jobs, with other jitter, so a gain speaks of this log alone. To "
          "judge on later jobs, leave replications out.");
    }
  }
  divide_replications(plan_at({}).cells.front());
}

Plan Tuning::revised(std::function<void(Study&)> revise) const {
  return load_revised_plan(root_, spec_, spec_text_, overrides_, registry_, {std::move(revise), inputs_});
}

/// A `--set` may have left a key swept over one value, which becomes part of the base.
void Tuning::settle(const Study& study) {
  std::vector<const Assignment*> changes;
  for (const Dimension& dimension : study.dimensions) {
    if (dimension.levels.size() > 1) {
      throw InputError(
          fmt::format("{} has {} values, but only one setting can be tuned at a time", dimension.name(),
                      dimension.levels.size()),
          {.advice = fmt::format("choose one, as in --set {}={}", dimension.name(), dimension.levels.front().label)});
    }
    for (const Assignment& change : dimension.levels.front().assignments) changes.push_back(&change);
  }
  std::ranges::stable_sort(changes, {}, [](const Assignment* change) { return change->key->steps.size(); });
  study_ = {.base = spec_with(root_, study, changes), .written_policy = study.written_policy};
  if (study_.base["policy"] == study.base["policy"]) return;
  study_.written_policy = spec_with(root_, {.base = with_written_policy(root_, study)}, changes)["policy"];
}

void Tuning::read_keys() {
  const Value& keys = tune_.need("keys");
  if (!keys.is_map() || keys.entries().empty()) {
    keys.refuse("tune.keys is " + keys.shown(), "give it a map of dotted keys, each with {from, to} or a list");
  }
  Study of_policy = study_;
  for (const Entry& entry : keys.entries()) {
    const TunedKey& key = keys_.emplace_back(root_, entry, study_.base);
    const auto is_same = [&](const TunedKey& other) { return other.path().steps == key.path().steps; };
    if (std::ranges::count_if(keys_, is_same) > 1) {
      entry.value.refuse_name(key.path().dotted() + " is tuned twice", "keep one");
    }
    if (key.outline().is_of_policy()) of_policy.dimensions.push_back(key.outline());
  }
  drop_idle_options(root_, of_policy, registry_, false);
}

/// One replay leaves nothing that the search has not seen.
void Tuning::cut_into_windows(const Trace& trace) {
  for (const char* name : {"load", "rate"}) {
    const Value& pace = study_.base["workload"][name];
    if (!pace) continue;
    pace.refuse_name(
        fmt::format("tuning cuts the log into windows, and workload.{} would stretch each by itself, which is not the "
                    "spec as it stands",
                    name),
        fmt::format("leave {} out, and thin or repeat the jobs with workload.scale; or set workload.windows, such as "
                    "14d, to have each window stretched",
                    name));
  }
  constexpr int windows = 16;
  const double span = to_seconds(trace.jobs.back().arrival - trace.jobs.front().arrival);
  const double unit = span > windows * 86400.0 * 4 ? 86400 : span > windows * 3600.0 * 4 ? 3600 : 1;
  const std::string length = amount_text(Form::duration, (std::floor(span / windows / unit) + 1) * unit);
  const Value workload = study_.base["workload"].with("windows", tune_.as_text(length));
  study_.base = study_.base.with("workload", workload).with("replications", {});
  notes_.push_back(fmt::format(
      "The log was cut into windows of {}, each of which starts empty. workload.windows sets another length.", length));
}

void Tuning::divide_replications(const Cell& cell) {
  has_windows_ = cell.has_windows;
  const int count = cell.replications;
  if (count < (has_windows_ ? 4 : 2)) {
    tune_.refuse_name(has_windows_ ? fmt::format("tuning needs at least 4 windows, and the log gives {}", count)
                                   : "a verdict needs at least 2 replications",
                      has_windows_ ? "shorten workload.windows" : "raise replications, or leave it out");
  }
  const int first_held_out = has_windows_ ? count / 2 : 0;
  for (int replication = first_held_out; replication < count; ++replication) held_out_.push_back(replication);
  if (has_windows_) {
    const int used = std::min(first_held_out, budget() / 10);
    for (int place = 0; place < used; ++place) {
      searched_.push_back(static_cast<int>(std::int64_t{place} * first_held_out / used));
    }
    study_.base = study_.base.with("replications", tune_.as_map({{"max", tune_.as_text(std::to_string(count))}}));
  } else {
    // No plan reaches these, so the verdict can be given more replications later.
    for (int place = 0; place < std::clamp(budget() / 50, 4, 64); ++place) searched_.push_back(most_runs + place);
  }
}

SweptValue Tuning::variant_at(const Point& point) const {
  SweptValue variant{.label = "tuned"};
  for (std::size_t place = 0; place < point.size(); ++place) {
    variant.assignments.push_back(keys_[place].at(point[place]).assignments.front());
  }
  std::ranges::stable_sort(variant.assignments, {}, [](const Assignment& change) { return change.key->steps.size(); });
  return variant;
}

Plan Tuning::plan_at(const Point& point) const {
  Plan plan = revised([&](Study& study) {
    study = study_;
    study.dimensions = {{.levels = {{.label = "current"}, variant_at(point)}, .has_labels = true}};
  });
  if (plan.cells.front().replications != plan.cells.back().replications ||
      plan.cells.front().has_windows != plan.cells.back().has_windows) {
    tune_["keys"].refuse_name("the tuned keys change the number of replications", "leave the trace as it is");
  }
  return plan;
}

Value Tuning::fragment_at(const Point& point) const {
  Value spec = with_written_policy(root_, study_);
  const SweptValue variant = variant_at(point);
  for (const Assignment& change : variant.assignments) {
    spec = with_key(root_, spec, *change.key, change.checked);
  }
  Value fragment;
  for (const TunedKey& key : keys_) {
    const std::span steps(key.path().steps);
    fragment = with_branch(fragment, spec, steps.front() == "policy" ? steps.first(1) : steps);
  }
  return fragment;
}

}  // namespace farm::experiments
