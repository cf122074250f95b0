#include "experiments/runner/slurm/client.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <optional>
#include <stdexcept>

#include "experiments/text/shell.hpp"
#include "experiments/text/strings.hpp"

namespace farm::experiments::slurm {
namespace {

/// Those of the user's defaults for Slurm's commands that would hide jobs from squeue, make the merge job an array, or
/// make sbatch wait. The others, such as SBATCH_ACCOUNT, are welcome.
bool misleads(std::string_view variable, std::string_view program) {
  if (program == "squeue") return variable.starts_with("SQUEUE_") || variable == "SLURM_CLUSTERS";
  return variable == "SBATCH_ARRAY_INX" || variable == "SBATCH_WAIT";
}

/// What a command prints. `ending` is for the shell. Throws std::runtime_error if it fails.
std::string output_of(const std::vector<std::string>& words, std::string_view ending = "") {
  const std::string& program = words.front();
  std::vector<std::string> env{"env"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string variable(*entry, std::strcspn(*entry, "="));
    if (misleads(variable, program)) env.insert(env.end(), {"-u", variable});
  }
  const std::string command = fmt::format("{} {} {}", shell_command(env), shell_command(words), ending);
  // NOLINTNEXTLINE(bugprone-command-processor): every word is quoted.
  std::FILE* pipe = popen(command.c_str(), "r");
  if (pipe == nullptr) throw std::runtime_error("cannot start " + program);
  std::string output;
  std::array<char, 4096> buffer{};
  while (const std::size_t size = std::fread(buffer.data(), 1, buffer.size(), pipe)) output.append(buffer.data(), size);
  const int status = pclose(pipe);
  constexpr int not_found = 127;
  if (WIFEXITED(status) && WEXITSTATUS(status) == not_found) {
    throw std::runtime_error(program + " is not on the PATH; run this on a login node of a Slurm cluster");
  }
  if (status != 0) throw std::runtime_error(program + " failed");
  return output;
}

/// Empty if Slurm does not answer.
std::string site_description(const std::string& subject) {
  return output_of({"scontrol", "show", subject}, "2>/dev/null || true");
}

/// The number in "NAME = 5" or "NAME=5".
std::optional<int> site_setting(std::string_view config, std::string_view name) {
  const std::size_t place = config.find(name);
  if (place == std::string_view::npos) return std::nullopt;
  config.remove_prefix(std::min(config.size(), config.find_first_not_of(" =", place + name.size())));
  int value = 0;
  if (std::from_chars(config.data(), config.data() + config.size(), value).ec != std::errc{}) return std::nullopt;
  return value;
}

}  // namespace

int array_limit() {
  constexpr int slurm_default = 1001;
  const std::string config = site_description("config");
  const int size = site_setting(config, "MaxArraySize").value_or(slurm_default);
  return std::min(size, site_setting(config, "max_array_tasks").value_or(size));
}

std::optional<int> largest_node_memory() {
  std::optional<int> largest;
  for (const std::string& line : split(site_description("nodes"), '\n')) {
    largest = std::max(largest, site_setting(line, "RealMemory"));
  }
  return largest;
}

std::string queue_job(const std::vector<std::string>& sbatch) {
  const std::vector<std::string> lines = split(output_of(sbatch), '\n');
  if (lines.empty() || !is_digit(lines.back().front())) throw std::runtime_error("sbatch named no job");
  return lines.back();
}

std::string job_id(const std::string& job) { return job.substr(0, job.find(';')); }

std::map<std::string, int> queued_tasks(const std::string& job) {
  // Asked for by id, a job that ended long ago would be an error.
  std::vector<std::string> squeue{"squeue",  "--noheader",     "--all",
                                  "--array", "--format=%F %T", fmt::format("--user={}", getuid())};
  const std::string id = job_id(job);
  if (id != job) squeue.push_back("--clusters=" + job.substr(id.size() + 1));
  std::map<std::string, int> states;
  for (const std::string& line : split(output_of(squeue), '\n')) {
    if (line.starts_with(id + " ")) ++states[line.substr(id.size() + 1)];
  }
  return states;
}

}  // namespace farm::experiments::slurm
