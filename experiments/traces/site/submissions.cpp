#include "experiments/traces/site/submissions.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>

#include "experiments/text/quantities.hpp"
#include "experiments/text/strings.hpp"

namespace farm::experiments::traces {

/// Finds the jobs that a dependency names, among those that ran.
class Submissions::Finder {
 public:
  Finder(const Submissions& all, const Trace& trace, const std::vector<SimTime>& submits)
      : all_(all), submits_(submits) {
    for (const Submission& job : trace.jobs) {
      if (job.duration == SimTime{} || submits[job.row] == never) continue;
      const std::string_view id = all.ids_[job.row];
      const std::string_view array = id.substr(0, id.find_first_of("_+"));
      by_id_[id].push_back(job.row);
      if (array != id) by_id_[array].push_back(job.row);
      const std::string_view raw = all.raw_ids_[job.row];
      if (!raw.empty() && raw != array) by_id_[raw].push_back(job.row);
      const auto [last, is_new] = last_of_name_.try_emplace({job.user, all.names_[job.row]}, job.row);
      if (!is_new) namesakes_[job.row] = std::exchange(last->second, job.row);
    }
  }

  /// Adds those of a list such as "afterok:7:8,after:9+10". False if it names a job that the run will not have.
  bool add_dependencies(std::int32_t row, std::string_view list, std::vector<Dependency>& dependencies) const {
    const bool are_alternatives = list.find('?') != std::string_view::npos;
    bool has_all = true;
    for (const std::string& entry : split(list, are_alternatives ? '?' : ',')) {
      std::string_view ids = entry;
      const std::string_view kind = is_digit(ids.front()) ? "afterany" : take_until(ids, ':');
      Dependency dependency{.row = row,
                            .kind = kind == "after" ? Dependency::after_start : Dependency::after_end,
                            .is_alternative = are_alternatives};
      if (kind == "singleton") {
        const auto namesake = namesakes_.find(row);
        has_all = has_all && !all_.names_[row].empty();
        if (all_.names_[row].empty() || namesake == namesakes_.end()) continue;
        dependency.on_row = namesake->second;
        dependencies.push_back(dependency);
      }
      for (const std::string& named : split(ids, ':')) {
        std::string_view minutes = named;
        std::string id(take_until(minutes, '+'));
        dependency.delay = parse_duration(minutes, std::chrono::minutes{1}).value_or(SimTime{});
        const std::string_view own = all_.ids_[row];
        if (id.ends_with("_*")) id.resize(id.size() - 2);
        if (kind == "aftercorr") id += own.substr(std::min(own.find('_'), own.size()));
        has_all = add_each(dependency, id, dependencies) && has_all;
      }
    }
    return has_all;
  }

 private:
  bool add_each(Dependency dependency, std::string_view id, std::vector<Dependency>& dependencies) const {
    // An array that waits for an array would need the product of their sizes, so its tasks wait for the last few.
    constexpr std::size_t most_for_a_task = 64;
    const auto found = by_id_.find(id);
    if (found == by_id_.end()) return false;
    std::span<const std::int32_t> rows = found->second;
    const bool is_task = all_.ids_[dependency.row].find('_') != std::string_view::npos;
    if (is_task) rows = rows.last(std::min(rows.size(), most_for_a_task));
    const std::size_t before = dependencies.size();
    for (const std::int32_t row : rows) {
      dependency.on_row = row;
      if (row != dependency.row && submits_[row] <= submits_[dependency.row]) dependencies.push_back(dependency);
    }
    return dependencies.size() > before;
  }

  const Submissions& all_;
  const std::vector<SimTime>& submits_;
  std::unordered_map<std::string_view, std::vector<std::int32_t>> by_id_;
  std::map<std::pair<NameId, std::string_view>, std::int32_t> last_of_name_;
  std::unordered_map<std::int32_t, std::int32_t> namesakes_;  ///< By row: its user's previous job of that name.
};

void Submissions::add(const JobRecord& record, std::int32_t row) {
  const SubmittedWith& with = *record.submitted_with;
  for (auto [column, text] : {std::pair(&ids_, record.slurm_id), {&raw_ids_, with.raw_id}, {&names_, with.name}}) {
    while (std::cmp_less(column->size(), row)) column->push_back("");
    column->push_back(text);
  }
  if (with.dependency.empty() && with.reservation.empty() && with.throttle == 0) return;
  rows_[row] = {std::string(with.dependency), std::string(with.reservation), with.throttle, with.has_own_hold};
}

void Submissions::settle(Trace& trace, const std::vector<SimTime>& submits) const {
  if (is_empty()) return;
  std::optional<Finder> finder;
  Names arrays;
  for (Submission& job : trace.jobs) {
    if (job.duration == SimTime{} || submits[job.row] == never) continue;
    JobTerms terms{.hold = std::max(job.arrival - submits[job.row], SimTime{})};
    terms.recorded_hold = terms.hold;
    job.arrival -= terms.hold;
    const auto found = rows_.find(job.row);
    if (found == rows_.end() && terms.hold == SimTime{}) continue;
    if (found != rows_.end()) {
      const Row& row = found->second;
      bool is_explained = row.throttle > 0;
      if (!row.dependency.empty()) {
        if (!finder) finder.emplace(*this, trace, submits);
        is_explained = finder->add_dependencies(job.row, row.dependency, trace.dependencies);
      }
      if (is_explained && !row.has_own_hold) terms.hold = SimTime{};
      if (row.throttle > 0) terms.array = arrays.add(ids_[job.row].substr(0, ids_[job.row].find('_')));
      terms.throttle = row.throttle;
      terms.reservation = trace.reservations.add(row.reservation);
    }
    trace.terms.resize(job.row + 1);
    trace.terms.back() = terms;
  }
}

}  // namespace farm::experiments::traces
