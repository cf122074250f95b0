#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "experiments/spec/keys/common/inputs.hpp"
#include "experiments/spec/plan.hpp"
#include "experiments/tune/goal.hpp"
#include "experiments/tune/tuned_key.hpp"

namespace farm::experiments {

/// A spec with a `tune` section, checked: what may change, to what end, and on which replications.
class Tuning {
 public:
  /// `plan` is that of the file `spec` with the overrides. The registry must outlive this. Throws InputError.
  Tuning(const Plan& plan, const std::filesystem::path& spec, const std::vector<std::string>& overrides,
         const policies::Registry& registry);
  Tuning(const Tuning&) = delete;
  Tuning& operator=(const Tuning&) = delete;

  const std::vector<TunedKey>& keys() const { return keys_; }
  const Goal& goal() const { return goal_; }
  int budget() const { return static_cast<int>(tune_["budget"].integer()); }
  /// The replications of the search, and those of the verdict. None is in both.
  const std::vector<int>& searched() const { return searched_; }
  const std::vector<int>& held_out() const { return held_out_; }
  bool has_windows() const { return has_windows_; }
  /// What a reader of the verdict must know about those replications.
  const std::vector<std::string>& notes() const { return notes_; }

  /// Two cells, the variants `current` and `tuned`. An empty point changes nothing. Throws InputError.
  Plan plan_at(const Point& point) const;
  /// The keys that the point sets, nested as in a spec, with the whole of a policy or a list.
  Value fragment_at(const Point& point) const;

 private:
  Plan revised(std::function<void(Study&)> revise) const;
  void settle(const Study& study);
  void read_keys();
  void cut_into_windows(const Trace& trace);
  void divide_replications(const Cell& cell);
  SweptValue variant_at(const Point& point) const;

  const policies::Registry& registry_;
  Type root_;
  std::shared_ptr<Inputs> inputs_;
  std::filesystem::path spec_;
  std::string spec_text_;
  std::vector<std::string> overrides_;
  Value tune_;
  Study study_;  ///< The spec as it stands, without dimensions.
  std::vector<TunedKey> keys_;
  Goal goal_;
  std::vector<int> searched_;
  std::vector<int> held_out_;
  bool has_windows_ = false;
  std::vector<std::string> notes_;
};

}  // namespace farm::experiments
