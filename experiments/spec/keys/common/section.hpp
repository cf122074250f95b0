#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/run/scenario.hpp"
#include "experiments/spec/document/type.hpp"
#include "experiments/spec/keys/common/inputs.hpp"
#include "experiments/spec/keys/common/model_mix.hpp"

namespace farm::experiments {

/// A scenario of a sweep, once it has been built.
struct BuiltScenario {
  Value spec;
  std::int64_t gpus = 0;
  UnratedModels unrated;
};

/// A part of the spec: its keys, and what they mean for a scenario. A new one is a file in keys/ and a row in
/// keys/sections.cpp. Its keys can then be swept, set, listed and resumed with no more code.
///
/// The functions are optional. Each is given the whole spec of one scenario, checked, and may throw InputError; one
/// with a `key` gets that key's file and line.
struct Section {
  /// A dotted name adds a key to an earlier section's map, with `*` for each entry: "cluster.nodes.*.price".
  std::vector<Key> keys;
  /// Writes the section into the settings, after those above it. Called from any thread.
  void (*bind)(const Value& spec, Inputs& inputs, ScenarioSettings& settings) = nullptr;
  /// The spec without what cannot change this scenario's results, for its identity.
  Value (*simplify)(const Value& spec) = nullptr;
  /// Checks what only the whole sweep shows, and may add notes for the user.
  void (*review)(std::span<const BuiltScenario> scenarios, std::vector<std::string>& notes) = nullptr;
};

}  // namespace farm::experiments
