#pragma once

#include "engine/workload/distributions/distribution.hpp"
#include "engine/workload/inputs/trace.hpp"

namespace farm::grid {

/// A homology search: every query is aligned with every piece of a database.
struct HomologySearch {
  int queries = 0;
  int pieces = 0;
  Distribution query_time;  ///< Seconds against the whole database, at speed 1.
  MiB gpu_memory = 0;
};

/// A task of class "search" for each pair, query by query. The queries' times are the means of equally likely slices of
/// their distribution. Earlier pieces have higher priority. Throws InputError for a search that is too large.
Trace search_tasks(const HomologySearch& search);

}  // namespace farm::grid
