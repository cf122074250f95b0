#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/results/run_table.hpp"

namespace farm::analysis {

/// A cell of a made-up table. A negative wait is a failed run.
struct MadeCell {
  std::string policy;
  std::vector<double> waits;
  double load = 0.5;
  std::map<std::string, double> constants;  ///< Other metrics, equal in all its runs.
};

/// A table with the axes `load` and `policy`, and the waits as `wait_mean`.
inline RunTable made_runs(const std::vector<MadeCell>& cells, const std::string& mode = "sample") {
  RunTable table{.columns = {{{"cell"}},
                             {{"replication"}},
                             {{"status"}},
                             {{"mode"}},
                             {{"policy_resolved"}},
                             {{"policy", Role::axis}},
                             {{.name = "load", .role = Role::axis, .key = "workload.load"}},
                             {{"wait_mean", Role::metric, "s", "", "lower", "", {.grows_with_backlog = true}}},
                             {{"saturated"}},
                             {{"capacity"}},
                             {{"jobs", Role::metric, "jobs", "", "neither"}},
                             {{"jobs_rejected", Role::metric, "jobs", "", "lower"}},
                             {{"jobs_killed", Role::metric, "jobs", "", "lower", "", {.guarded_modes = {"sample"}}}},
                             {{"wait_max", Role::metric, "s", "", "lower", "", {.guarded_modes = {"sample"}}}},
                             {{"invented_estimates", Role::metric, "share", "", "neither"}}}};
  std::vector<Column>& columns = table.columns;
  for (std::size_t number = 0; number < cells.size(); ++number) {
    const MadeCell& cell = cells[number];
    std::map<std::string, double> constants = cell.constants;
    constants.insert({{"capacity", 1}, {"jobs", 900}});
    constants["saturated"] = cell.load >= constants["capacity"] ? 1 : 0;
    for (std::size_t replication = 0; replication < cell.waits.size(); ++replication, ++table.rows) {
      columns[0].numbers.push_back(static_cast<double>(number));
      columns[1].numbers.push_back(static_cast<double>(replication));
      columns[2].texts.emplace_back(cell.waits[replication] < 0 ? "stalled" : "ok");
      columns[3].texts.push_back(mode);
      columns[4].texts.push_back(cell.policy + "+best-fit+no-preemption");
      columns[5].texts.push_back(cell.policy);
      columns[6].numbers.push_back(cell.load);
      columns[7].numbers.push_back(cell.waits[replication]);
      for (std::size_t other = 8; other < columns.size(); ++other) {
        columns[other].numbers.push_back(constants[columns[other].info.name]);
      }
    }
  }
  return table;
}

}  // namespace farm::analysis
