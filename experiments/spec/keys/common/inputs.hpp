#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "experiments/spec/document/value.hpp"
#include "experiments/spec/plan.hpp"

namespace farm::experiments {

/// The files that a spec names. Each is found, hashed and parsed once, however many scenarios use it. Thread-safe.
class Inputs {
 public:
  explicit Inputs(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Refuses, at the value, a file that is neither beside the spec nor under $FARM_TRACES.
  std::filesystem::path path(const Value& file);
  std::string hash(const Value& file);
  /// The same for a folder of profiles, which need not exist.
  std::optional<std::filesystem::path> folder(const Value& name) const;
  std::string folder_hash(const Value& name);
  /// Every file that was hashed.
  std::vector<InputFile> files() const;

  /// What `read` gives, which is called only the first time for this `key`. The key must tell apart all that the result
  /// depends on; the flow text of the keys that describe the input does.
  template <class Result, class Read>
  std::shared_ptr<const Result> once(const std::string& key, Read read) {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<const void>& result = results_[key];
    if (!result) result = std::make_shared<const Result>(read());
    return std::static_pointer_cast<const Result>(result);
  }

 private:
  std::string hash_of(const std::filesystem::path& file);

  std::filesystem::path folder_;
  mutable std::recursive_mutex mutex_;
  std::map<std::string, std::shared_ptr<const void>> results_;
  std::map<std::string, std::string> hashes_;  ///< By path.
};

}  // namespace farm::experiments
