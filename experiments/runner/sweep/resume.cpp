#include "experiments/runner/sweep/resume.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>
#include <vector>

#include "engine/model/errors.hpp"

namespace farm::experiments {
namespace {

std::map<std::string, std::string> settings_by_key(const std::string& settings) {
  std::map<std::string, std::string> values;
  std::istringstream lines(settings);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t equals = line.find(" = ");
    if (equals != std::string::npos) values[line.substr(0, equals)] = line.substr(equals + 3);
  }
  return values;
}

std::vector<std::string> differences(const std::map<std::string, std::string>& stored, const std::string& planned) {
  std::map<std::string, std::string> now = settings_by_key(planned);
  std::vector<std::string> found;
  for (const auto& [key, value] : stored) {
    const auto counterpart = now.extract(key);
    if (counterpart && counterpart.mapped() == value) continue;
    found.push_back(fmt::format("{}: {} there, {} now", key, value, counterpart ? counterpart.mapped() : "unset"));
  }
  for (const auto& [key, value] : now) found.push_back(fmt::format("{}: unset there, {} now", key, value));
  return found;
}

/// Without the hash that follows the name of each part or metric from a plug-in.
std::string without_builds(std::string settings) {
  for (std::size_t at = settings.find('@'); at != std::string::npos; at = settings.find('@', at + 1)) {
    constexpr std::size_t digits = 12;
    if (settings.find_first_not_of("0123456789abcdef", at + 1) == at + 1 + digits) settings.erase(at + 1, digits);
  }
  return settings;
}

/// How stored settings differ from those of the most similar cell.
std::string nearest_difference(const std::string& settings, const KeptCells& kept) {
  constexpr std::size_t most_lines = 8;
  const auto stored = settings_by_key(settings);
  const std::string of_any_build = without_builds(settings);
  for (std::size_t cell = 0; cell < kept.count && of_any_build != settings; ++cell) {
    if (without_builds(kept.settings(cell)) != of_any_build) continue;
    return fmt::format("the plug-in changed; {}", fmt::join(differences(stored, kept.settings(cell)), "\n  "));
  }
  std::vector<std::string> fewest;
  for (std::size_t cell = 0; cell < kept.count && fewest.size() != 1; ++cell) {
    std::vector<std::string> found = differences(stored, kept.settings(cell));
    if (cell == 0 || found.size() < fewest.size()) fewest = std::move(found);
  }
  if (fewest.size() > most_lines) {
    fewest[most_lines] = fmt::format("and {} more", fewest.size() - most_lines);
    fewest.resize(most_lines + 1);
  }
  return fmt::to_string(fmt::join(fewest, "\n  "));
}

}  // namespace

std::vector<RunId> missing_runs(const PlannedRuns& planned, std::vector<RunId> runs, const Inventory& stored) {
  std::erase_if(
      runs, [&](const RunId& run) { return stored.find(planned.key(run)) >= needed_for(planned.records_jobs(run)); });
  return runs;
}

void refuse_to_drop_runs(const std::filesystem::path& output, const Inventory& stored, const KeptCells& kept) {
  if (stored.runs.empty()) return;
  std::map<std::uint64_t, int> replications;
  for (std::size_t cell = 0; cell < kept.count; ++cell) {
    int& most = replications[hash_of(kept.settings(cell))];
    most = std::max(most, kept.replications(cell));
  }
  std::size_t stale = 0;
  std::optional<RunKey> example;
  for (const auto& [key, kind] : stored.runs) {
    const auto cell = replications.find(key.settings);
    if (kind < Stored::result || key.replication < (cell == replications.end() ? 0 : cell->second)) continue;
    ++stale;
    if (!example || example->settings == key.settings) example = key;
  }
  if (!example) return;
  const auto cell = replications.find(example->settings);
  const std::string difference =
      cell == replications.end()
          ? nearest_difference(stored.settings.at(example->settings), kept)
          : fmt::format("replications: {} there, {} now", example->replication + 1, cell->second);
  throw InputError(
      fmt::format("{} holds {} finished {} no longer in the plan", output.string(), stale,
                  stale == 1 ? "run that is" : "runs that are"),
      {.advice = difference + "\n  choose another output with -o, or drop just those runs with --overwrite"});
}

void refuse_to_drop_runs(const std::filesystem::path& output, const Inventory& stored, const PlannedRuns& planned) {
  const std::vector<Cell>& cells = planned.plan().cells;
  refuse_to_drop_runs(output, stored,
                      KeptCells{cells.size(), [&](std::size_t cell) { return planned.settings(cell); },
                                [&](std::size_t cell) { return cells[cell].replications; }});
}

}  // namespace farm::experiments
