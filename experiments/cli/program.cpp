#include "experiments/cli/program.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <cerrno>
#include <clocale>
#include <cstdio>
#include <exception>
#include <new>
#include <system_error>

#include "analysis/results/run_table.hpp"
#include "experiments/cli/command_line.hpp"

namespace farm::experiments {
namespace {

/// Every run allocates and frees the same large arrays. Kept on the heap, they cost no page faults the second time.
void reuse_freed_memory() {
#ifdef __GLIBC__
  constexpr int mebibyte = 1 << 20;
  mallopt(M_MMAP_THRESHOLD, 32 * mebibyte);  // The most that glibc allows.
  mallopt(M_TRIM_THRESHOLD, 256 * mebibyte);
  mallopt(M_TOP_PAD, 16 * mebibyte);
#endif
}

Exit exit_with(int status, std::string error) {
  std::fflush(stdout);
  return {status, std::move(error)};
}

}  // namespace

std::string error_text(const InputError& error) {
  const InputError::Detail& detail = error.detail();
  return fmt::format("{}: error: {}{}{}", detail.place.empty() ? "farm" : detail.place, error.what(),
                     detail.advice.empty() ? "" : "\n  ", detail.advice);
}

Exit run_program(const std::vector<std::string>& words, const PythonLoader& load_python) {
  constexpr int failed = 1;
  constexpr int bad_input = 2;
  reuse_freed_memory();
  std::setlocale(LC_CTYPE, "C.UTF-8");  // libarchive gives the names of members in this encoding.
  try {
    const int status = run_command_line(words, load_python);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    }
    return {status};
  } catch (const InputError& error) {
    const bool is_run = !words.empty() && words.front() == "run";
    return exit_with(bad_input, error_text(error) + (is_run ? "\n  no runs were started" : ""));
  } catch (const analysis::BadInput& error) {
    return exit_with(bad_input, error_text(InputError(error.what())));
  } catch (const std::bad_alloc&) {
    return exit_with(failed, error_text(InputError("out of memory")));
  } catch (const std::exception& error) {
    return exit_with(failed, error_text(InputError(error.what())));
  }
}

}  // namespace farm::experiments
