#include "engine/effects/grid/search.hpp"

#include "engine/workload/distributions/estimates.hpp"
#include "engine/workload/distributions/require.hpp"
#include "engine/workload/distributions/sampler.hpp"

namespace farm::grid {

Trace search_tasks(const HomologySearch& search) {
  constexpr double most_tasks = 20'000'000;
  require_within(static_cast<double>(search.queries) * search.pieces, 1, most_tasks, "workload.search",
                 "queries times pieces");
  const std::string key = "workload.search.query_time";
  const Sampler sampler(search.query_time, key);
  require_positive(sampler.mean(), key, "the mean");
  std::vector<double> times = sampler.slice_means(search.queries);
  Random({}, "query order").shuffle(std::span(times));

  Trace trace{.requests = {{.gpus = one_gpu, .gpu_memory = search.gpu_memory}}};
  Submission task;
  task.job_class = trace.names.classes.add("search");
  for (const double time : times) {
    task.estimate = task.duration = to_span(time / search.pieces);
    for (int piece = 0; piece < search.pieces; ++piece) {
      ++task.row;
      task.priority = search.pieces - piece;
      trace.jobs.push_back(task);
    }
  }
  return trace;
}

}  // namespace farm::grid
