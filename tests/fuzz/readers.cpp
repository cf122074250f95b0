#include "tests/fuzz/readers.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>

#include "engine/model/errors.hpp"
#include "experiments/runner/store/journal.hpp"
#include "experiments/spec/load/load_plan.hpp"
#include "experiments/traces/describe/convert.hpp"
#include "experiments/traces/describe/profile.hpp"
#include "experiments/traces/formats/activity_log.hpp"
#include "experiments/traces/formats/read_faults.hpp"
#include "experiments/traces/formats/read_measurements.hpp"
#include "experiments/traces/read.hpp"
#include "tests/experiments/runner/scratch_folder.hpp"

namespace farm::fuzz {
namespace {

using namespace experiments;
using Path = std::filesystem::path;

Path saved(const std::string& name, std::string_view content) {
  static const ScratchFolder folder;
  return folder.write(name, std::string(content));
}

/// Saves the parts between lines of "=====" as files named "a", "b" and "c". Those that the input lacks are empty.
std::vector<Path> saved_parts(std::string_view input) {
  constexpr std::string_view divider = "\n=====\n";
  std::vector<Path> files;
  for (const char* name : {"a", "b", "c"}) {
    const std::size_t end = std::min(input.find(divider), input.size());
    const Path file = saved(name, input.substr(0, end));
    if (files.empty() || end > 0) files.push_back(file);
    input.remove_prefix(std::min(end + divider.size(), input.size()));
  }
  return files;
}

void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(std::string("it does not hold that ") + promise);
}

/// What farm wrote itself must not be refused.
auto read_back(const auto& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw std::logic_error("farm refuses what it wrote: " + error.detail().place + ": " + error.what());
  }
}

void fuzz_spec(std::string_view input) {
  static const policies::Registry registry;
  const Path file = saved_parts(input).front();
  const Plan plan = load_plan(file, {}, registry);
  const Plan again = read_back([&] { return load_stored_plan(plan.resolved_text, registry, file.parent_path()); });
  require(std::ranges::equal(plan.cells, again.cells, {}, &Cell::settings, &Cell::settings),
          "a resolved spec gives the same cells");
}

void fuzz_trace(std::string_view input) {
  TraceInput files;
  for (const Path& file : saved_parts(input)) files.files[file.filename()] = file;
  const Trace trace = read_trace(files);
  traces::profile_json(trace, traces::profile_of(trace));
  std::string converted;
  traces::write_trace_csv(trace, [&](std::string_view text) { converted += text; });
  require(std::ranges::is_sorted(trace.jobs, {}, &Submission::arrival), "jobs are in order of arrival");
  require(std::ranges::count(converted, '\n') > std::ssize(trace.jobs), "each job is converted");
}

void fuzz_nodes(std::string_view input) { const Cluster cluster(read_nodes(saved("a", input))); }
void fuzz_activity(std::string_view input) { read_activity_log(saved("a", input), {}); }
void fuzz_faults(std::string_view input) { read_faults(saved("a", input)); }
void fuzz_measurements(std::string_view input) { read_measurements(saved("a", input), {}); }

/// The journal with its checksums made right, without which no change would reach the decoder.
std::string resealed(std::string journal) {
  struct {
    std::uint32_t marker, kind;
    std::uint64_t size, checksum;
  } header{};
  for (std::size_t at = 0; at + sizeof header <= journal.size(); at += sizeof header + header.size) {
    std::memcpy(&header, &journal[at], sizeof header);
    if (header.size > journal.size() - at - sizeof header) break;
    header.checksum = hash_of(std::string_view(journal).substr(at + sizeof header, header.size)) + header.kind;
    std::memcpy(&journal[at], &header, sizeof header);
  }
  return journal;
}

void fuzz_journal(std::string_view input) {
  for (const std::string& bytes : {std::string(input), resealed(std::string(input))}) {
    Journal journal(File(saved("a", bytes), O_RDWR));
    const std::vector<Journal::Entry> entries = journal.scan();
    for (const Journal::Entry& entry : entries) {
      require(hash_of(journal.settings(entry.key)) == entry.key.settings, "a run has its settings");
      require(stored_kind(journal.read(entry)) == entry.kind, "a run reads as it was found");
    }
    journal.drop_torn_tail();
    require(journal.scan().size() >= entries.size(), "no run goes with a torn tail");
  }
}

template <void (*Read)(std::string_view)>
bool accepts(std::string_view input) {
  try {
    Read(input);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

std::span<const Reader> readers() {
  static constexpr auto all = std::to_array<Reader>({{"activity", accepts<fuzz_activity>},
                                                     {"faults", accepts<fuzz_faults>},
                                                     {"journal", accepts<fuzz_journal>},
                                                     {"measurements", accepts<fuzz_measurements>},
                                                     {"nodes", accepts<fuzz_nodes>},
                                                     {"spec", accepts<fuzz_spec>},
                                                     {"trace", accepts<fuzz_trace>}});
  return all;
}

}  // namespace farm::fuzz
