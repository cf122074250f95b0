#pragma once

#include <vector>

#include "engine/model/units.hpp"

namespace farm {

enum class JobType : std::uint8_t { training, inference };

/// All that a scheduler may know of a job. It has no run time.
struct Job {
  SimTime arrival{};
  SimTime estimate{};     ///< Positive in a run; 0 in a trace that gives none.
  SimTime limit = never;  ///< The job is killed once it has run this long.
  ShapeId shape = 0;
  std::int32_t priority = 0;  ///< Higher goes first.
  std::int32_t row = -1;      ///< The trace row that it came from, or -1.
  NameId user = 0;
  NameId project = 0;
  NameId qos = 0;
  NameId job_class = 0;  ///< The sort of program, which effects use to tell how it responds to hardware.
  JobType type = JobType::training;
  std::uint8_t source = 0;  ///< Its source's place in the mix.
};

/// A job with what only the simulator knows.
struct Submission : Job {
  bool measured = true;
  SimTime duration{};  ///< Run time at full speed; positive in a timed run.
};

/// When the jobs of a list reach the queue.
enum class Release : std::uint8_t {
  on_arrival,  ///< Each at its arrival time.
  backlog,     ///< In order. `arrival` is at first the gap to the job before, which a queue of q jobs stretches by
               ///< 1 / (1 - q / `JobList::backlog`).
  one_by_one,  ///< In order, with no clock: each starts at once and stays for good, or is dropped.
};

/// The jobs of one run, in arrival order.
struct JobList {
  std::vector<Submission> jobs;
  Release release = Release::on_arrival;
  int backlog = 0;
  double offered_load = 0;        ///< Mean GPU demand over the window if no job waited, over capacity.
  double invented_estimates = 0;  ///< The share of measured jobs whose estimate was drawn.
};

}  // namespace farm
