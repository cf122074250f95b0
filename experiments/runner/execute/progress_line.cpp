#include "experiments/runner/execute/progress_line.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "analysis/statistics/readable.hpp"
#include "experiments/text/quantities.hpp"

namespace farm::experiments {
namespace {

constexpr const char* clear_line = "\r\x1b[K";
constexpr double first_log_line = 5;
constexpr double longest_log_gap = 60;

bool can_redraw() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressLine::ProgressLine(std::size_t total, std::string noun)
    : total_(total), noun_(std::move(noun)), terminal_(can_redraw()), next_line_(first_log_line) {}

ProgressLine::~ProgressLine() {
  if (terminal_) std::fputs(clear_line, stderr);
}

void ProgressLine::show(std::size_t done, const std::string& remark) {
  const std::lock_guard lock(mutex_);
  const double elapsed = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  if (!terminal_ && elapsed < next_line_) return;
  next_line_ = elapsed + std::min(elapsed, longest_log_gap);

  std::string line =
      fmt::format("{}% {} of {}", done * 100 / total_, fmt::group_digits(done), analysis::counted(total_, noun_));
  std::string pace;
  if (done > 0) {
    const double rate = static_cast<double>(done) / elapsed;
    pace = fmt::format(", {:.{}f}/s, {} left", rate, rate < 10 ? 2 : 0,
                       rough_duration(static_cast<double>(total_ - done) / rate));
  }
  const std::string ending = remark.empty() ? "" : "; " + remark;
  const bool fits = !terminal_ || remark.empty() || line.size() + pace.size() + ending.size() < terminal_columns();
  line += fits ? pace + ending : ending;
  if (terminal_) {
    constexpr std::size_t bar_width = 24;
    if (remark.empty()) line = fmt::format("[{:<{}}] {}", std::string(done * bar_width / total_, '='), bar_width, line);
    line = clear_line + line.substr(0, terminal_columns() - 1);
  } else {
    line += '\n';
  }
  std::fputs(line.c_str(), stderr);
}

void ProgressLine::say(const std::string& line) {
  const std::lock_guard lock(mutex_);
  std::fputs(((terminal_ ? clear_line : "") + line + '\n').c_str(), stderr);
}

}  // namespace farm::experiments
