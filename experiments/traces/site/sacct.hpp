#pragma once

#include "experiments/traces/table/job_format.hpp"

// What one row of Slurm's accounting says. `Attempts` joins the rows of a job.
namespace farm::experiments::traces {

Refiner sacct_rules(Columns& columns);
/// The Supercloud log is Slurm's job table, as its database holds it.
Refiner supercloud_rules(Columns& columns);

}  // namespace farm::experiments::traces
