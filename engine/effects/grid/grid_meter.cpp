#include "engine/effects/grid/grid_meter.hpp"

#include <array>
#include <limits>

namespace farm::grid {
namespace {

struct Figure {
  Quantity quantity;
  double (*value)(const Totals&);
};

double ratio(double part, double whole) { return whole > 0 ? part / whole : std::numeric_limits<double>::quiet_NaN(); }

constexpr MetricTraits of_grid{.topic = Topic::grid};
constexpr auto figures = std::to_array<Figure>({
    {{"guest_throughput", "share", Better::higher,
      "Work that guests got done, as a share of what the same GPUs would do if dedicated. It is measured until fewer "
      "tasks than hosts are left",
      of_grid},
     [](const Totals& totals) { return totals.throughput; }},
    {{"lost_work", "share", Better::lower, "Share of the guests' work that was lost with an interrupted piece",
      of_grid},
     [](const Totals& totals) { return ratio(totals.lost_work, totals.lost_work + totals.kept_work); }},
    {{"interruptions", "stops", Better::lower, "Times that an owner sent a task back to the queue", of_grid},
     [](const Totals& totals) { return static_cast<double>(totals.interruptions); }},
    {{"owner_delay_mean", "s", Better::lower, "Mean time that a returning owner waits for the guest's piece to end",
      of_grid},
     [](const Totals& totals) { return ratio(totals.owner_delay, static_cast<double>(totals.delayed_returns)); }},
    {{"owner_delay_max", "s", Better::lower, "Longest time that a returning owner waits for the guest's piece to end",
      of_grid},
     [](const Totals& totals) { return totals.longest_delay; }},
    {{"frame_rate_mean", "frames/s", Better::higher, "Mean frame rate of owners who draw beside a guest", of_grid},
     [](const Totals& totals) { return ratio(totals.frames, totals.shared_drawing); }},
    {{"time_under_floor", "s", Better::lower,
      "Time that owners spent below the promised frame rate because of a guest, summed over hosts", of_grid},
     [](const Totals& totals) { return totals.under_floor; }},
    {{"monitoring_cost", "share", Better::lower, "Share of all hosts' time spent on checks and benchmarks", of_grid},
     [](const Totals& totals) { return ratio(totals.monitoring, totals.host_time); }},
    {{"transfer_cost", "share", Better::lower, "Share of all hosts' time that tasks spent fetching data", of_grid},
     [](const Totals& totals) { return ratio(totals.transfers, totals.host_time); }},
    {{"owner_changes", "changes", Better::neither, "Changes of state of all owners during the run", of_grid},
     [](const Totals& totals) { return static_cast<double>(totals.owner_changes); }},
});

}  // namespace

void Totals::report(RunOutput& output) const {
  for (const Figure& figure : figures) output.add(figure.quantity, figure.value(*this));
}

std::vector<const Quantity*> Totals::metrics() {
  std::vector<const Quantity*> all;
  all.reserve(figures.size());
  for (const Figure& figure : figures) all.push_back(&figure.quantity);
  return all;
}

}  // namespace farm::grid
