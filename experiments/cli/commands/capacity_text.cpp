#include "experiments/cli/commands/capacity_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/statistics/readable.hpp"

namespace farm::experiments {
namespace {

using analysis::Finding;
using analysis::Sheet;

std::string name_of(Limit limit) {
  constexpr std::array names{"target", "saturation", "rejected jobs", "failed runs", "end of range"};
  return names[static_cast<std::size_t>(limit)];
}

Sheet::Value swept_value(const Axis& axis, int coordinate) {
  if (coordinate < 0) return std::string();
  return std::visit([&](const auto& values) { return Sheet::Value(values[coordinate]); }, axis.values);
}

std::string threshold_text(const analysis::Estimate& threshold, bool is_count) {
  if (std::isnan(threshold.value)) return "none";
  const auto show = [&](double value) { return fmt::format("{:.{}f}", value, is_count ? 0 : 3); };
  if (std::isnan(threshold.low)) return show(threshold.value);
  return fmt::format("{} [{}, {}]", show(threshold.value), show(threshold.low), show(threshold.high));
}

class CapacityText {
 public:
  CapacityText(const Plan& plan, const std::vector<std::size_t>& axes, const CapacityQuestion& question,
               const std::vector<SearchedCell>& cells)
      : plan_(plan), axes_(axes), question_(question), cells_(cells) {}

  Sheet sheet() const {
    Sheet sheet{.names = {"policy", "n", varied(), "ci_low", "ci_high", "limited_by", "capacity", "cost_per_hour"}};
    sheet.names.emplace_back("cost_per_job");
    for (const analysis::Target& target : question_.targets) {
      for (const char* suffix : {"_mean", "_low", "_high"}) sheet.names.push_back(target.metric + suffix);
    }
    for (std::size_t place = 0; place < axes_.size(); ++place) {
      sheet.insert_key(place, {.name = plan_.axes[axes_[place]].column, .key = plan_.axes[axes_[place]].key});
    }
    for (const auto& [cell, answer] : cells_) {
      std::vector<Sheet::Value>& row = sheet.rows.emplace_back();
      for (const std::size_t axis : axes_) row.push_back(swept_value(plan_.axes[axis], cell->coordinates[axis]));
      row.insert(row.end(), {cell->policy_label, answer.replications, answer.threshold.value, answer.threshold.low,
                             answer.threshold.high, name_of(answer.limit), answer.capacity, answer.hourly_cost,
                             answer.cost_per_job});
      for (const analysis::Estimate& mean : answer.means) row.insert(row.end(), {mean.value, mean.low, mean.high});
    }
    for (const Finding& finding : findings()) sheet.notes.push_back(finding.fact);
    return sheet;
  }

  analysis::TextTable table() const {
    analysis::TextTable table{.title = title(), .group_columns = axes_.size()};
    for (const std::size_t axis : axes_) table.headings.push_back({plan_.axes[axis].column});
    table.headings.insert(table.headings.end(), {{"policy"}, {"n", true}, {varied(), true}});
    for (const analysis::Target& target : question_.targets) table.headings.push_back({target.metric + " there", true});
    table.headings.insert(table.headings.end(),
                          {{"capacity", true}, {"cost an hour", true}, {"cost a job", true}, {"limited by"}});
    for (const SearchedCell& searched : cells_) table.rows.push_back(table_row(*searched.cell, searched.answer));
    table.drop_empty_columns();
    return table;
  }

  std::vector<Finding> findings() const {
    std::vector<Finding> found;
    const auto add = [&](const Finding& finding) {
      if (std::find(found.begin(), found.end(), finding) == found.end()) found.push_back(finding);
    };
    double rejected = 0;
    for (const auto& [cell, answer] : cells_) {
      rejected = std::max(rejected, answer.rejected);
      if (answer.limit == Limit::failed_runs) {
        add({Finding::Kind::failed_runs, fmt::format("A run of {} failed: {}.", cell->policy_label, answer.detail)});
      }
      if (std::isnan(answer.threshold.value)) {
        add({Finding::Kind::out_of_range,
             fmt::format(
                 "Where the answer is none, even the {} tried misses the target. The row shows the figures there.",
                 question_.node_group ? "largest cluster" : "lowest load")});
      } else if (answer.limit == Limit::out_of_range && !question_.node_group) {
        add({Finding::Kind::out_of_range, "The search ends at full load, or at the highest that a trace can reach."});
      }
      if (answer.replications == 1) {
        add({Finding::Kind::one_replication, "One replication gives no interval, and can mislead.",
             std::ranges::any_of(plan_.cells, &Cell::has_windows)
                 ? "Each window of the trace is one replication. Cut it into more workload.windows, and leave "
                   "replications unset."
                 : "To get intervals, add --set replications=30."});
      }
    }
    if (rejected > 0) {
      add({Finding::Kind::rejected_jobs, fmt::format("Left out: up to {} of jobs, which the spec's cluster cannot run.",
                                                     analysis::readable(rejected, "share"))});
    }
    return found;
  }

 private:
  std::string varied() const { return question_.node_group ? "nodes" : "load"; }

  std::string title() const {
    std::vector<std::string> targets;
    targets.reserve(question_.targets.size());
    for (const analysis::Target& target : question_.targets) targets.push_back(target.text());
    const std::string group = question_.node_group.value_or("");
    return fmt::format("{}{} with {}, as a mean over replications. Intervals are 95%.",
                       question_.node_group ? "Fewest nodes" : "Highest load",
                       group.empty() ? "" : " in group " + group, fmt::join(targets, " and "));
  }

  std::vector<std::string> table_row(const Cell& cell, const CapacityAnswer& answer) const {
    const auto if_any = [](double value) { return std::isnan(value) ? "" : analysis::readable(value); };
    std::vector<std::string> row;
    for (const std::size_t axis : axes_) {
      const Sheet::Value value = swept_value(plan_.axes[axis], cell.coordinates[axis]);
      row.push_back(std::visit([](const auto& shown) { return fmt::to_string(shown); }, value));
    }
    row.insert(row.end(), {cell.policy_label, std::to_string(answer.replications),
                           threshold_text(answer.threshold, question_.node_group.has_value())});
    for (std::size_t place = 0; place < answer.means.size(); ++place) {
      row.push_back(analysis::readable(answer.means[place], question_.targets[place].units));
    }
    row.insert(row.end(), {if_any(answer.capacity), if_any(answer.hourly_cost), if_any(answer.cost_per_job),
                           name_of(answer.limit)});
    return row;
  }

  const Plan& plan_;
  const std::vector<std::size_t>& axes_;
  const CapacityQuestion& question_;
  const std::vector<SearchedCell>& cells_;
};

}  // namespace

std::string capacity_text(const Plan& plan, const std::vector<std::size_t>& axes, const CapacityQuestion& question,
                          const std::vector<SearchedCell>& cells, analysis::Format format) {
  const CapacityText text(plan, axes, question, cells);
  return is_for_programs(format) ? to_text(text.sheet(), format) : to_text(text.table(), text.findings(), format);
}

}  // namespace farm::experiments
