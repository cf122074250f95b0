#pragma once

#include <memory>
#include <span>
#include <vector>

// Gavel's linear programs (Narayanan et al., OSDI 2020): what share of its time each job spends on each GPU model.
namespace farm::policies::gavel {

/// A job as the program sees it. To be served at level L, it needs a speed of `scale * L / (1 - lateness * L)`.
struct Claim {
  int gpus = 1;
  std::vector<double> speeds;  ///< By model; 0 where it cannot run, and positive on some.
  double scale = 1;
  double lateness = 0;
};

/// The level is the job's GPUs times its speed, over its weight times its mean speed on the cluster's GPUs.
Claim max_min_claim(int gpus, std::vector<double> speeds, double weight, std::span<const int> capacities);
/// The level is 1/ρ, with ρ = (age + left / speed) / isolated_time. The last is how long the job would take in all on
/// an equal share of the cluster.
Claim finish_time_claim(int gpus, std::vector<double> speeds, double age, double left, double isolated_time);
/// A job's speed on 1/`jobs` of every model.
double isolated_speed(int gpus, std::span<const double> speeds, int jobs, std::span<const int> capacities);

/// Maximises the least level of any job. No job runs for more than all of its time, and no model is overbooked. Once a
/// job has all its time on its fastest model, the level of the others goes on rising.
///
/// Jobs are tied together only by the few capacities, so the program is solved by Dantzig-Wolfe decomposition: CLP has
/// a row for each model, and each of its columns is the whole cluster's cheapest way to a level at some prices. The
/// work grows in proportion to the jobs.
class ShareSolver {
 public:
  explicit ShareSolver(std::vector<int> capacities);
  ~ShareSolver();

  /// By claim and then model.
  std::vector<std::vector<double>> solve(std::span<const Claim> claims);

 private:
  class Master;

  std::vector<int> capacities_;
  std::unique_ptr<Master> master_;
};

}  // namespace farm::policies::gavel
