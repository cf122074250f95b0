#include "experiments/runner/slurm/job_folder.hpp"

#include <fmt/format.h>

#include <fstream>
#include <iomanip>
#include <set>

#include "experiments/files/file.hpp"

namespace farm::experiments::slurm {

std::filesystem::path JobFolder::plugin(std::size_t place, const std::filesystem::path& original) const {
  return path_ / fmt::format("plugin-{}", place) / original.filename();
}

SubmittedJobs JobFolder::last_submission() const {
  SubmittedJobs last;
  std::ifstream words(path_ / "submission");
  for (std::string name; words >> name;) {
    if (name == "runs") words >> last.runs;
    if (name == "shards") words >> last.shards;
    if (name == "array_job") words >> std::quoted(last.array_job);
    if (name == "merge_job") words >> std::quoted(last.merge_job);
  }
  return last;
}

void JobFolder::remember(const SubmittedJobs& submission) const {
  write_file(path_ / "submission",
             fmt::format("runs {}\nshards {}\narray_job \"{}\"\nmerge_job \"{}\"\n", submission.runs, submission.shards,
                         submission.array_job, submission.merge_job));
}

std::vector<std::filesystem::path> shards_named(const std::filesystem::path& stem) {
  std::set<std::filesystem::path> shards;
  const std::string start = stem.filename().string() + ".shard-";
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(folder_of(stem), no_folder)) {
    std::filesystem::path file = entry.path();
    if (file.extension() == ".journal") file.replace_extension();
    if (file.filename().string().starts_with(start) && file.extension() == ".h5") shards.insert(file);
  }
  return {shards.begin(), shards.end()};
}

}  // namespace farm::experiments::slurm
