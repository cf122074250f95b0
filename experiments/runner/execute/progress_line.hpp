#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>

namespace farm::experiments {

/// How far a batch is, on standard error: a bar on a terminal, and now and then a plain line in a log. Thread-safe.
class ProgressLine {
 public:
  ProgressLine(std::size_t total, std::string noun);
  /// Takes the bar away.
  ~ProgressLine();

  /// `remark` follows the figures, and on a narrow terminal takes the place of the pace.
  void show(std::size_t done, const std::string& remark);
  /// Prints a line above the bar.
  void say(const std::string& line);

 private:
  std::size_t total_;
  std::string noun_;
  bool terminal_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double next_line_;
  std::mutex mutex_;
};

}  // namespace farm::experiments
