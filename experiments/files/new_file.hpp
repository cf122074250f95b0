#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "experiments/files/file.hpp"

namespace farm::experiments {

/// A file that gets its name only once it is whole. Its folders are made if need be. Faults throw std::system_error.
class NewFile {
 public:
  explicit NewFile(std::filesystem::path path);
  NewFile(const NewFile&) = delete;
  /// Removes what was written, unless it was committed.
  ~NewFile();

  void append(std::string_view bytes);
  void commit();

 private:
  std::filesystem::path path_;
  File draft_;
  std::uint64_t size_ = 0;
};

}  // namespace farm::experiments
