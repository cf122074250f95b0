#include "experiments/spec/load/combinations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "experiments/spec/document/yaml.hpp"
#include "experiments/spec/keys/policy_keys.hpp"

namespace farm::experiments {
namespace {

/// Stands at one level of each dimension, and knows the policy there.
class Odometer {
 public:
  Odometer(const Type& root, const Study& study, const policies::Registry& registry)
      : root_(root), study_(study), registry_(registry), at_(study.dimensions.size()) {}

  /// Moves to the next combination of the dimensions that `turns` picks. False once they are back at the first.
  template <class Turns>
  bool advance(Turns turns) {
    for (auto place = std::ssize(at_) - 1; place >= 0; --place) {
      const Dimension& dimension = study_.dimensions[place];
      if (!turns(dimension)) continue;
      if (++at_[place] < std::ssize(dimension.levels)) return true;
      at_[place] = 0;
    }
    return false;
  }

  /// What the current levels set in the policy, or outside it.
  std::vector<const Assignment*> changes(bool of_policy) const {
    std::vector<const Assignment*> chosen;
    for (std::size_t place = 0; place < at_.size(); ++place) {
      for (const Assignment& assignment : study_.dimensions[place].levels[at_[place]].assignments) {
        if ((assignment.key->steps.front() == "policy") == of_policy) chosen.push_back(&assignment);
      }
    }
    std::ranges::stable_sort(chosen, {}, [](const Assignment* assignment) { return assignment->key->steps.size(); });
    return chosen;
  }

  /// Nothing if an option that the policy lacks is past its first value, since that would repeat a cell.
  std::optional<CellChoice> cell() {
    CellChoice choice{at_, policy()};
    const std::vector<std::string>& parts = choice.policy->resolved.part_names;
    for (std::size_t place = 0; place < at_.size(); ++place) {
      const Dimension& dimension = study_.dimensions[place];
      if (!dimension.is_of_policy() || dimension.key->steps.size() == 1) continue;
      const std::string& part = dimension.key->steps[1];
      const bool is_lacking = registry_.find(part) != nullptr && std::ranges::find(parts, part) == parts.end();
      if (is_lacking && std::exchange(choice.coordinates[place], -1) > 0) return std::nullopt;
    }
    return choice;
  }

 private:
  std::shared_ptr<const LabelledPolicy> policy() {
    const std::vector<const Assignment*> set = changes(true);
    std::shared_ptr<const LabelledPolicy>& known = policies_[set];
    if (!known) {
      known = std::make_shared<const LabelledPolicy>(
          LabelledPolicy{policy_label(set), read_policy(spec_with(root_, study_, set)["policy"], registry_)});
    }
    return known;
  }

  std::string policy_label(const std::vector<const Assignment*>& set) const {
    for (std::size_t place = 0; place < at_.size(); ++place) {
      const Dimension& dimension = study_.dimensions[place];
      if (dimension.is_of_policy() && dimension.key->steps.size() == 1) return dimension.levels[at_[place]].label;
    }
    const bool is_replaced = !set.empty() && set.front()->key->steps.size() == 1;
    const Value& written = is_replaced ? set.front()->written : study_.written_policy;
    if (written.is_map()) return flow_text(written);
    return written.is_text() ? written.text() : root_.field("policy")->preset;
  }

  const Type& root_;
  const Study& study_;
  const policies::Registry& registry_;
  std::vector<int> at_;
  std::map<std::vector<const Assignment*>, std::shared_ptr<const LabelledPolicy>> policies_;
};

/// For each dimension, whether some policy of the study heeds it.
std::vector<bool> heeded_dimensions(const Type& root, const Study& study, const policies::Registry& registry) {
  std::vector<bool> is_heeded(study.dimensions.size());
  Odometer odometer(root, study, registry);
  do {
    const std::optional<CellChoice> cell = odometer.cell();
    for (std::size_t place = 0; cell && place < is_heeded.size(); ++place) {
      if (cell->coordinates[place] >= 0) is_heeded[place] = true;
    }
  } while (std::find(is_heeded.begin(), is_heeded.end(), false) != is_heeded.end() &&
           odometer.advance([](const Dimension& dimension) { return !dimension.key || dimension.is_of_policy(); }));
  return is_heeded;
}

}  // namespace

std::vector<ScenarioChoice> combinations(const Type& root, const Study& study, const Exclusions& exclusions,
                                         const policies::Registry& registry) {
  std::vector<ScenarioChoice> scenarios;
  Odometer odometer(root, study, registry);
  do {
    ScenarioChoice scenario{.changes = odometer.changes(false)};
    do {
      std::optional<CellChoice> cell = odometer.cell();
      if (cell && !exclusions.covers(cell->coordinates)) scenario.cells.push_back(std::move(*cell));
    } while (odometer.advance([](const Dimension& dimension) { return dimension.is_of_policy(); }));
    if (!scenario.cells.empty()) scenarios.push_back(std::move(scenario));
  } while (odometer.advance([](const Dimension& dimension) { return !dimension.is_of_policy(); }));
  return scenarios;
}

Value spec_with(const Type& root, const Study& study, const std::vector<const Assignment*>& changes) {
  Value spec = study.base;
  for (const Assignment* change : changes) spec = with_key(root, spec, *change->key, change->checked);
  return spec;
}

void drop_idle_options(const Type& root, Study& study, const policies::Registry& registry, bool has_overrides) {
  const std::vector<bool> is_heeded = heeded_dimensions(root, study, registry);
  for (std::size_t place = 0; place < is_heeded.size(); ++place) {
    Dimension& dimension = study.dimensions[place];
    if (is_heeded[place]) continue;
    const std::shared_ptr<const KeyPath> key = dimension.key;
    const bool sets_nothing = dimension.levels.size() == 1 && !dimension.levels.front().assignments.front().checked;
    if (!sets_nothing) {
      const std::string found =
          fmt::format("{} changes nothing, since no policy uses {}", key->dotted(), key->steps[1]);
      if (!has_overrides || key->where.is_from_command_line()) {
        key->where.refuse_name(found, fmt::format("add {} to a policy, or leave this key out", key->steps[1]));
      }
      study.notes.push_back(found);
    }
    dimension = {.key = key, .levels = {read_level(key, {Value::Kind::null, "", {}, nullptr})}, .is_fixed = true};
  }
}

}  // namespace farm::experiments
