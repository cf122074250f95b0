#include "experiments/runner/sweep/shard_set.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "engine/model/errors.hpp"
#include "experiments/runner/store/run_store.hpp"
#include "experiments/runner/sweep/planned_runs.hpp"

namespace farm::experiments {
namespace {

/// The shards that claim one plan and one number of shards.
struct ShardFamily {
  analysis::Provenance provenance;
  std::map<int, std::filesystem::path> files;
};

class ShardCheck {
 public:
  void add(const std::filesystem::path& file) {
    if (file.extension() == ".journal" || std::filesystem::exists(journal_path(file))) {
      faults_.push_back(fmt::format("unfinished: {}; let it end, or run its command again", file.string()));
      if (file.extension() == ".journal" || !std::filesystem::exists(file)) return;
    }
    try {
      add(file, analysis::ResultsFile(file).provenance());
    } catch (const analysis::BadInput& fault) {
      faults_.push_back(fmt::format("unreadable: {}", fault.what()));
    }
  }

  analysis::Provenance finish() {
    const auto largest = std::max_element(families_.begin(), families_.end(), [](const auto& one, const auto& other) {
      return one.files.size() < other.files.size();
    });
    if (largest == families_.end()) refuse();
    find_missing(*largest);
    for (const ShardFamily& family : families_) {
      if (&family != &*largest) name_foreign(family, *largest);
    }
    if (!faults_.empty()) refuse();
    analysis::Provenance whole = largest->provenance;
    whole.shard_index = whole.shard_count = 0;
    return whole;
  }

 private:
  void add(const std::filesystem::path& file, const analysis::Provenance& provenance) {
    const int index = provenance.shard_index;
    if (index < 0 || index >= provenance.shard_count || provenance.shard_count > most_shards) {
      faults_.push_back(fmt::format("foreign: {} is not a shard", file.string()));
      return;
    }
    auto family = std::find_if(families_.begin(), families_.end(), [&](const ShardFamily& known) {
      return known.provenance.plan_hash == provenance.plan_hash &&
             known.provenance.shard_count == provenance.shard_count;
    });
    if (family == families_.end()) family = families_.insert(family, {provenance});
    const auto [first, added] = family->files.emplace(index, file);
    if (!added) {
      faults_.push_back(
          fmt::format("repeated: {} and {} are both shard {}", first->second.string(), file.string(), index));
    }
  }

  /// A pattern such as *.h5 misses a shard that has only a journal, so that is looked for beside the others.
  void find_missing(const ShardFamily& family) {
    const int count = family.provenance.shard_count;
    const std::string example = family.files.begin()->second.string();
    const std::string stem = example.substr(0, example.rfind(".shard-"));
    std::vector<int> missing, unfinished;
    for (int index = 0; index < count; ++index) {
      if (family.files.contains(index)) continue;
      (std::filesystem::exists(journal_path(Shard{index, count}.file_name(stem))) ? unfinished : missing)
          .push_back(index);
    }
    const auto name = [&](std::string_view fault, const std::vector<int>& shards) {
      if (shards.empty()) return;
      faults_.insert(faults_.begin(), fmt::format("{}: {} {} of {}", fault, shards.size() == 1 ? "shard" : "shards",
                                                  as_ranges(shards), count));
    };
    name("unfinished", unfinished);
    name("missing", missing);
  }

  void name_foreign(const ShardFamily& family, const ShardFamily& rest) {
    const int count = family.provenance.shard_count;
    const std::string reason =
        family.provenance.plan_hash == rest.provenance.plan_hash
            ? fmt::format("is one of {} shards, not {}", count, rest.provenance.shard_count)
            : "has another spec, other inputs or other rules than " + rest.files.begin()->second.string();
    for (const auto& [index, file] : family.files)
      faults_.push_back(fmt::format("foreign: {} {}", file.string(), reason));
  }

  [[noreturn]] void refuse() {
    constexpr std::size_t most_lines = 20;
    if (faults_.size() > most_lines) {
      faults_[most_lines] = fmt::format("and {} more", faults_.size() - most_lines);
      faults_.resize(most_lines + 1);
    }
    throw InputError("these files are not the complete shards of one sweep",
                     {.advice = fmt::to_string(fmt::join(faults_, "\n  "))});
  }

  std::vector<ShardFamily> families_;
  std::vector<std::string> faults_;
};

}  // namespace

std::string as_ranges(const std::vector<int>& numbers) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    ranges.push_back(first == last ? fmt::to_string(numbers[first])
                                   : fmt::format("{}-{}", numbers[first], numbers[last]));
  }
  return fmt::to_string(fmt::join(ranges, ","));
}

analysis::Provenance check_shards(const std::vector<std::filesystem::path>& files) {
  ShardCheck check;
  for (const std::filesystem::path& file : files) check.add(file);
  return check.finish();
}

}  // namespace farm::experiments
