#include "experiments/runner/store/run_store.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <cstdio>
#include <random>
#include <system_error>

#include "analysis/results/stored_runs.hpp"
#include "engine/model/errors.hpp"
#include "experiments/runner/store/interruption.hpp"

namespace farm::experiments {
namespace {

namespace fs = std::filesystem;

/// A link stands for its target, so that the link survives and all names of one file share its lock.
fs::path behind_link(fs::path output) {
  constexpr int most_links = 40;
  for (int link = 0; link < most_links && fs::is_symlink(output); ++link) {
    output = output.parent_path() / fs::read_symlink(output);
  }
  return output;
}

void require_file_name(const fs::path& output) {
  if (output.has_filename() && (!fs::exists(output) || fs::is_regular_file(output))) return;
  throw InputError(fmt::format("the output \"{}\" is not a file", output.string()),
                   {.advice = "name a file, such as results/sweep.h5"});
}

File lock_journal(const fs::path& output) {
  std::error_code ignored;  // Opening the journal names the fault.
  fs::create_directories(folder_of(output), ignored);
  while (true) {
    File file(journal_path(output), O_RDWR | O_CREAT);
    const File::Lock lock = file.try_lock();
    if (lock == File::Lock::busy) {
      throw InputError(fmt::format("another farm is writing {}", output.string()),
                       {.advice = "wait for it to end, or choose another output with -o"});
    }
    if (lock == File::Lock::unsupported) {
      fmt::print(stderr, "note: this file system has no locks; start no other farm on {}\n", output.string());
    }
    // The farm that held the lock may have finished and removed the journal since it was opened here.
    if (file.still_named()) return file;
  }
}

/// Calls `read(file)` if the output exists, and says whether it could be read.
template <class Read>
bool read_output(const fs::path& output, bool overwrite, const Read& read) {
  if (!fs::exists(output) || fs::is_empty(output)) return false;
  try {
    read(analysis::ResultsFile(output));
    return true;
  } catch (const analysis::BadInput& fault) {
    if (overwrite) return false;
    throw InputError(fault.what(), {.advice = "choose another output with -o, or replace this one with --overwrite"});
  }
}

}  // namespace

fs::path journal_path(const fs::path& output) { return behind_link(output) += ".journal"; }
fs::path partial_path(const fs::path& output) { return behind_link(output) += ".partial"; }

Stored Inventory::find(const RunKey& key) const {
  const auto found = runs.find(key);
  return found == runs.end() ? Stored::nothing : found->second;
}

bool Inventory::add(const RunKey& key, Stored kind, const std::string& settings_text) {
  settings.try_emplace(key.settings, settings_text);
  Stored& stored = runs[key];
  if (kind < stored) return false;
  stored = kind;
  return true;
}

void Inventory::add(const Inventory& other) {
  for (const auto& [key, kind] : other.runs) add(key, kind, other.settings.at(key.settings));
}

Survey survey(const fs::path& output, bool overwrite) {
  require_file_name(output);
  Survey found;
  // The journal comes first: if it has just gone, its runs are in the file.
  try {
    Journal journal(File(journal_path(output), O_RDONLY));
    found.has_journal = true;
    found.running = journal.file().locked_by_another();
    for (const Journal::Entry& entry : journal.scan()) {
      found.inventory.add(entry.key, entry.kind, journal.settings(entry.key));
    }
  } catch (const std::system_error& fault) {
    if (fault.code() != std::errc::no_such_file_or_directory) throw;
  }
  found.has_file = read_output(output, overwrite, [&](const analysis::ResultsFile& file) {
    const analysis::CellTable cells = analysis::read_cells(file);
    analysis::read_runs(file, cells, analysis::RecordDetail::outline, [&](const auto& row, const auto& record) {
      const std::string& settings = cells.settings[row.cell];
      found.inventory.add({hash_of(settings), row.replication}, stored_kind(record), settings);
    });
  });
  return found;
}

RunStore::RunStore(const fs::path& output, bool overwrite) : output_(behind_link(output)) {
  require_file_name(output_);
  journal_ = std::make_unique<Journal>(lock_journal(output_));
  try {
    read_output(output_, overwrite, [&](const analysis::ResultsFile& file) { borrow(file); });
    for (const Journal::Entry& entry : journal_->scan()) index(*journal_, entry, journal_->settings(entry.key));
    journal_->drop_torn_tail();
    sync_name(journal_->file().path());
  } catch (...) {
    remove_empty_journal();
    throw;
  }
}

RunStore::RunStore() {
  const fs::path name = fs::temp_directory_path() / fmt::format("farm-{:x}.journal", std::random_device()());
  journal_ = std::make_unique<Journal>(File::scratch(name));
}

RunStore::~RunStore() { remove_empty_journal(); }

void RunStore::remove_empty_journal() const {
  const File& file = journal_->file();
  std::error_code ignored;
  if (file.still_named() && fs::is_empty(file.path(), ignored)) fs::remove(file.path(), ignored);
}

void RunStore::index(const Journal& journal, const Journal::Entry& entry, const std::string& settings) {
  const std::lock_guard lock(mutex_);
  if (inventory_.add(entry.key, entry.kind, settings)) places_[entry.key] = {&journal, entry.offset, entry.size};
}

analysis::RunRecord RunStore::read(const RunKey& key) const {
  const Place& place = places_.at(key);
  return place.journal->read({.offset = place.offset, .size = place.size});
}

void RunStore::save(const std::string& settings, int replication, const analysis::RunRecord& record) {
  index(*journal_, journal_->append(settings, replication, record), settings);
}

/// A copy in a scratch journal can be read in any order, a run at a time, which a file's columns cannot.
void RunStore::borrow(const std::string& settings, int replication, const analysis::RunRecord& record) {
  stop_if_interrupted();
  if (!borrowed_) borrowed_ = std::make_unique<Journal>(File::scratch(partial_path(output_)));
  index(*borrowed_, borrowed_->append(settings, replication, record), settings);
}

RunStore::Borrowed RunStore::borrow(const analysis::ResultsFile& file) {
  Borrowed borrowed{analysis::read_cells(file)};
  analysis::read_runs(file, borrowed.cells, analysis::RecordDetail::full, [&](const auto& row, const auto& record) {
    borrow(borrowed.cells.settings[row.cell], row.replication, record);
    borrowed.runs.push_back(row);
  });
  for (const analysis::StoredProbe& probe : analysis::read_probes(file)) {
    borrow(probe.settings, RunKey::probe, probe.record);
    borrowed.probes.push_back(probe.settings);
  }
  return borrowed;
}

void RunStore::borrow_output(const fs::path& other) {
  read_output(other, true, [&](const analysis::ResultsFile& file) { borrow(file); });
  if (!fs::exists(journal_path(other))) return;
  Journal journal(File(journal_path(other), O_RDONLY));
  for (const Journal::Entry& entry : journal.scan()) {
    borrow(journal.settings(entry.key), entry.key.replication, journal.read(entry));
  }
}

void RunStore::copy_from(const RunStore& source, const std::vector<RunKey>& keys) {
  for (const RunKey& key : keys) {
    if (source.inventory_.find(key) <= inventory_.find(key)) continue;
    save(source.inventory_.settings.at(key.settings), key.replication, source.read(key));
  }
  sync();
}

void RunStore::publish(const analysis::Results& results) {
  const fs::path partial = partial_path(output_);
  try {
    analysis::write_results(partial, results);
    File(partial, O_WRONLY).sync();
    std::error_code ignored;
    if (fs::exists(output_)) fs::permissions(partial, fs::status(output_).permissions(), ignored);
    fs::rename(partial, output_);
  } catch (...) {
    std::error_code ignored;
    fs::remove(partial, ignored);
    throw;
  }
  sync_name(output_);
  discard();
}

void RunStore::discard() {
  if (journal_->file().still_named()) fs::remove(journal_->file().path());
}

}  // namespace farm::experiments
