#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "analysis/results/run_record.hpp"
#include "engine/model/run_output.hpp"

namespace farm::experiments {

/// Turns what runs report into records, giving equal layouts one address. Thread-safe.
class Recorder {
 public:
  /// Throws RunError for an output that no file could hold.
  analysis::RunRecord record(RunOutput output);
  analysis::RunRecord failure(std::string status, std::string reason) const;

 private:
  std::shared_ptr<const analysis::RunLayout> layout_of(const RunOutput& output);

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const analysis::RunLayout>> layouts_;
  std::shared_ptr<const analysis::RunLayout> empty_ = std::make_shared<analysis::RunLayout>();
};

}  // namespace farm::experiments
