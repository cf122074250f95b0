#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>

namespace farm::experiments {

/// Such as "0.4 s", "12 s", "3 min 20 s" or "5 h 10 min".
std::string rough_duration(double seconds);
/// Such as "340 kB" or "1.2 GB".
std::string rough_size(double bytes);
/// Such as "1 run" or "2,000 runs".
std::string counted(std::size_t count, std::string_view noun);

/// How far a batch is, on standard error: a bar on a terminal, and now and then a plain line in a log. Thread-safe.
class Progress {
 public:
  Progress(std::size_t total, std::string noun);
  /// Takes the bar away.
  ~Progress();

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
