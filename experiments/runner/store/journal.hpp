#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "analysis/results/run_record.hpp"
#include "experiments/files/file.hpp"
#include "experiments/runner/store/run_key.hpp"

namespace farm::experiments {

/// How much of a run is stored. A later kind serves wherever an earlier one does.
enum class Stored : std::uint8_t { nothing, failure, result, result_with_jobs };

Stored stored_kind(const analysis::RunRecord& record);
/// What has to be stored for a run to be done.
inline Stored needed_for(bool record_jobs) { return record_jobs ? Stored::result_with_jobs : Stored::result; }

/// A file of run records that only grows. Each is checksummed, so damage costs only the records that it touches.
///
/// `append` and `sync` may be called from many threads at once.
class Journal {
 public:
  struct Entry {
    RunKey key;
    Stored kind = Stored::nothing;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };

  explicit Journal(File file) : file_(std::move(file)) {}

  /// Finds the intact records, and sets the end after the last of them. Throws InputError for a newer farm's journal.
  std::vector<Entry> scan();
  /// Cuts off whatever lies past the end.
  void drop_torn_tail() const { file_.truncate(end_); }

  Entry append(const std::string& settings, int replication, const analysis::RunRecord& record);
  analysis::RunRecord read(const Entry& entry) const;
  /// The text that an entry's key is the hash of.
  const std::string& settings(const RunKey& key) const { return settings_.at(key.settings); }
  void sync();

  const File& file() const { return file_; }

 private:
  enum class Kind : std::uint32_t { settings = 1, layout, run };
  struct Frame {
    Kind kind;
    std::string payload;
  };

  std::optional<Frame> frame_at(std::uint64_t offset, std::uint64_t file_size) const;
  std::uint64_t next_marker(std::uint64_t from, std::uint64_t file_size) const;
  void take(Frame frame, std::uint64_t offset, std::vector<Entry>& entries);
  analysis::RunRecord decode_run(std::string_view payload, RunKey& key) const;
  std::uint64_t declare(const std::string& settings, const RunKey& key,
                        const std::shared_ptr<const analysis::RunLayout>& layout);
  std::uint64_t write(std::string_view frame);

  File file_;
  std::mutex mutex_;
  std::uint64_t end_ = 0;
  std::atomic<bool> unsynced_ = false;
  std::map<std::uint64_t, std::string> settings_;
  std::map<std::uint64_t, std::shared_ptr<const analysis::RunLayout>> layouts_;
  std::map<std::shared_ptr<const analysis::RunLayout>, std::uint64_t> layout_hashes_;
};

}  // namespace farm::experiments
