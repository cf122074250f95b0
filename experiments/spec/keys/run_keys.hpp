#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "experiments/spec/document/value.hpp"
#include "experiments/spec/plan.hpp"

namespace farm::experiments {

/// Sets a cell's seed, replications and recording from its scenario's checked spec.
void read_run_keys(const Value& spec, std::optional<int> windows, Cell& cell);

/// A scenario's replications, unless the windows of its trace give it more.
int replications_without_windows(const Value& spec);
/// Whether the key with these steps can change that number.
bool bears_on_replications(const std::vector<std::string>& key);

/// The study's name: the spec's own, or else that of its file.
std::string read_name(const Value& spec, const std::filesystem::path& file);

}  // namespace farm::experiments
