#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "analysis/results/results_writer.hpp"
#include "experiments/runner/store/journal.hpp"

namespace farm::experiments {

std::filesystem::path journal_path(const std::filesystem::path& output);
/// Where an output is built. Only the farm that holds the output's lock uses the name.
std::filesystem::path partial_path(const std::filesystem::path& output);

/// Which runs are stored, and under what settings.
struct Inventory {
  std::map<RunKey, Stored> runs;
  std::map<std::uint64_t, std::string> settings;

  Stored find(const RunKey& key) const;
  /// Says whether this is at least as much as was stored of the run before.
  bool add(const RunKey& key, Stored kind, const std::string& settings_text);
  void add(const Inventory& other);
};

/// What a results file and its journal hold, found without a write or a lock.
struct Survey {
  Inventory inventory;
  bool has_file = false;
  bool has_journal = false;
  bool running = false;  ///< A farm is at work on it.
};

/// With `overwrite`, a file that cannot be read counts as none; without, it throws InputError.
Survey survey(const std::filesystem::path& output, bool overwrite = false);

/// The finished runs of one output: those in its results file and its journal. Holds the output's lock.
///
/// `save` and `sync` may be called from many threads at once. Faults of the disk throw std::system_error.
class RunStore {
 public:
  /// Throws InputError if another farm has the output, or if the file cannot be read and `overwrite` is off.
  RunStore(const std::filesystem::path& output, bool overwrite);
  /// A store without an output, whose runs go with the process. It cannot publish or borrow.
  RunStore();
  /// Leaves the journal behind only if it holds something.
  ~RunStore();

  const std::filesystem::path& output() const { return output_; }
  const Inventory& inventory() const { return inventory_; }
  analysis::RunRecord read(const RunKey& key) const;

  void save(const std::string& settings, int replication, const analysis::RunRecord& record);
  void sync() { journal_->sync(); }

  struct Borrowed {
    analysis::CellTable cells;
    std::vector<analysis::RunRow> runs;
    std::vector<std::string> probes;  ///< Their settings.
  };
  /// Takes in the runs of a results file, for as long as this store is open.
  Borrowed borrow(const analysis::ResultsFile& file);
  /// The same for another output's file, if it can be read, and its journal.
  void borrow_output(const std::filesystem::path& other);
  /// Saves and syncs those of the runs of which `source` has more than this store.
  void copy_from(const RunStore& source, const std::vector<RunKey>& keys);

  /// Replaces the results file in one step, and only then removes the journal. Nothing can be saved afterwards.
  void publish(const analysis::Results& results);
  /// Removes the journal without writing a results file, once its runs have served their purpose.
  void discard();

 private:
  struct Place {
    const Journal* journal;
    std::uint64_t offset;
    std::uint64_t size;
  };

  void index(const Journal& journal, const Journal::Entry& entry, const std::string& settings);
  void borrow(const std::string& settings, int replication, const analysis::RunRecord& record);
  void remove_empty_journal() const;

  std::filesystem::path output_;
  std::unique_ptr<Journal> journal_;
  std::unique_ptr<Journal> borrowed_;
  std::mutex mutex_;
  Inventory inventory_;
  std::map<RunKey, Place> places_;
};

}  // namespace farm::experiments
