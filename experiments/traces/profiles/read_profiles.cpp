#include "experiments/traces/profiles/read_profiles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/model/errors.hpp"
#include "engine/model/model_names.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/traces/table/columns.hpp"

namespace farm::experiments {
namespace {

namespace fs = std::filesystem;
using traces::ColumnReader;
using traces::Field;
using traces::Kind;

constexpr int largest_batch_size = 100'000'000;

/// Calls `read(cells)` at each row of a table that must have all of the fields.
template <class Read>
void for_each_row(const fs::path& file, std::span<const Field> fields, Read read) {
  constexpr std::int64_t most_rows = 1'000'000;
  const ReadOptions options;
  traces::TableLayout layout{.name = "csv", .title = "CSV"};
  for (const Field& field : fields) layout.signature.push_back(field.name);
  traces::Table table(file, most_rows);
  recognise(table, std::array<const traces::TableLayout*, 1>{&layout}, fields, options);
  traces::Columns columns(table, options);
  const std::vector<ColumnReader> cells = columns.bind_all(layout, fields);
  if (!table.next()) throw InputError("the file has no rows", {.place = table.name()});
  do {
    read(cells);
  } while (table.next());
}

double amount_in(const ColumnReader& cell) {
  const double value = cell.number().value_or(-1);
  if (!std::isfinite(value) || value < 0) cell.fail("is not a number of 0 or more");
  return value;
}

int count_in(const ColumnReader& cell, int largest) {
  const int count = cell.count(largest).value_or(0);
  if (count == 0) cell.fail("is not a whole number above 0");
  return count;
}

StepTime step_time_in(const ColumnReader& step, const ColumnReader& sync) {
  const StepTime time{amount_in(step), amount_in(sync)};
  if (time.compute() <= 0) sync.fail("is not below step_time", "step_time includes the time to synchronise");
  return time;
}

void read_placements(const fs::path& file, StepTimes& times) {
  static constexpr auto fields = std::to_array<Field>(
      {{"placement"}, {"local_bsz", Kind::number}, {"step_time", Kind::number}, {"sync_time", Kind::number}});
  for_each_row(file, fields, [&](const std::vector<ColumnReader>& cells) {
    const std::string_view digits = cells[0].text();
    if (digits.empty() || digits.find_first_not_of("123456789") != std::string_view::npos) {
      cells[0].fail("is no placement", "write a digit for each node, as 24 for 2 GPUs on one node and 4 on another");
    }
    GpusPerNode placement;
    for (const char digit : digits) placement.push_back(digit - '0');
    times.add(placement, count_in(cells[1], largest_batch_size), step_time_in(cells[2], cells[3]));
  });
}

void read_scalability(const fs::path& file, StepTimes& times) {
  static constexpr auto fields = std::to_array<Field>({{"num_nodes", Kind::number},
                                                       {"num_replicas", Kind::number},
                                                       {"local_bsz", Kind::number},
                                                       {"step_time", Kind::number},
                                                       {"sync_time", Kind::number}});
  for_each_row(file, fields, [&](const std::vector<ColumnReader>& cells) {
    times.add(count_in(cells[0], most_nodes), count_in(cells[1], most_gpus), count_in(cells[2], largest_batch_size),
              step_time_in(cells[3], cells[4]));
  });
}

std::vector<Epoch> read_epochs(const fs::path& file) {
  static constexpr auto fields = std::to_array<Field>({{"progress", Kind::number},
                                                       {"iteration", Kind::number},
                                                       {"grad_sqr", Kind::number},
                                                       {"grad_var", Kind::number}});
  std::vector<Epoch> epochs;
  for_each_row(file, fields, [&](const std::vector<ColumnReader>& cells) {
    const Epoch epoch{amount_in(cells[0]), amount_in(cells[1]), amount_in(cells[2]), amount_in(cells[3])};
    if (epoch.progress <= (epochs.empty() ? 0 : epochs.back().progress)) {
      cells[0].fail("is not above that of the epoch before", "progress is counted from the start of training");
    }
    epochs.push_back(epoch);
  });
  return epochs;
}

/// Training ends with the shortest of the runs.
std::vector<double> epoch_ends_of(const std::map<int, std::vector<Epoch>>& training) {
  std::vector<double> ends;
  for (const Epoch& epoch : training.begin()->second) ends.push_back(epoch.progress);
  for (const auto& [batch, epochs] : training) {
    ends.resize(std::min(ends.size(), epochs.size()));
    for (std::size_t epoch = 0; epoch < ends.size(); ++epoch)
      ends[epoch] = std::min(ends[epoch], epochs[epoch].progress);
  }
  return ends;
}

}  // namespace

std::vector<fs::path> profile_files(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code ignored;
  for (const fs::directory_entry& inner : fs::directory_iterator(folder, ignored)) {
    for (const fs::directory_entry& file : fs::directory_iterator(inner.path(), ignored)) {
      if (model_key(file.path().extension().string()) == ".CSV") files.push_back(file.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

ProfileFolders::ProfileFolders(const std::vector<fs::path>& folders) {
  for (const fs::path& folder : folders) {
    for (const fs::path& file : profile_files(folder)) {
      applications_[file.parent_path().filename().string()].emplace(model_key(file.stem().string()), file);
    }
  }
}

std::vector<std::string> ProfileFolders::applications() const {
  std::vector<std::string> names;
  names.reserve(applications_.size());
  for (const auto& entry : applications_) names.push_back(entry.first);
  return names;
}

Application ProfileFolders::read(const std::string& application, const std::vector<std::string>& models,
                                 const std::string& plain_model) const {
  const Files& files = applications_.at(application);
  Application profile;
  const std::string prefix = model_key("validation-");
  for (const auto& [stem, file] : files) {
    if (!stem.starts_with(prefix)) continue;
    const auto batch = parse_integer(std::string_view(stem).substr(prefix.size()));
    if (!batch || *batch < 1 || *batch > largest_batch_size) {
      throw InputError("the file's name gives no batch size",
                       {.place = file.string(), .advice = "name it as in validation-128.csv"});
    }
    profile.training[static_cast<int>(*batch)] = read_epochs(file);
  }
  if (profile.training.empty()) {
    throw InputError(fmt::format("the profile of \"{}\" has no file such as validation-128.csv", application));
  }
  profile.epoch_ends = epoch_ends_of(profile.training);

  for (const std::string& model : models) {
    std::string suffix = "-" + model;
    const auto find = [&](const std::string& kind) { return files.find(model_key(kind + suffix)); };
    if (find("placements") == files.end() && model_key(model) == model_key(plain_model)) suffix.clear();
    if (find("placements") == files.end()) {
      throw InputError(fmt::format("the profile of \"{}\" has no step times for the model \"{}\"", application, model),
                       {.advice = fmt::format("add placements-{}.csv, or if placements.csv is for that model, say so "
                                              "with profiles.measured_on",
                                              model)});
    }
    StepTimes& times = profile.models[model_key(model)];
    read_placements(find("placements")->second, times);
    if (const auto more = find("scalability"); more != files.end()) read_scalability(more->second, times);
  }
  return profile;
}

}  // namespace farm::experiments
