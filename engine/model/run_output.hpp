#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace farm {

enum class Better : std::uint8_t { neither, lower, higher };

/// The kinds of run in which a loss on a metric is told beside every verdict.
struct GuardedModes {
  bool arrivals = false;  ///< A sample or a replay.
  bool batch = false;
  bool fill = false;
};

/// The group of charts in which a report shows a quantity.
enum class Topic : std::uint8_t {
  none,
  energy,
  grid,
  failures,
  wait_by_class,    ///< The waits of one type or size of job.
  wait_by_project,  ///< The mean wait of one project.
  idle_cause,       ///< A part of the idle GPU capacity, by why the typical request could not use it.
};

/// Which way a metric can be counted on to move.
enum class Tendency : std::uint8_t { unknown, falls, rises };

/// What comparisons and searches must know of a built-in metric. It is not stored, so it holds for files of any age.
struct MetricTraits {
  double margin = 0.02;  ///< A change within this share of the baseline does not matter.
  GuardedModes guards = {};
  bool grows_with_backlog = false;  ///< In a queue that never drains, it only measures the length of the run.
  bool set_by_arrivals = false;     ///< While jobs arrive, every policy that keeps up gives much the same.
  bool has_subject = false;         ///< It has a column for each subject, such as a project.
  bool is_reference = false;        ///< It comes from outside the simulation, and every summary shows it.
  int percentile = 0;               ///< 95 for the 95th percentile over a run's measured jobs; 0 for other metrics.
  Topic topic = Topic::none;
  std::string_view label = {};  ///< What tells it from the others of its topic in one chart, such as "1 GPU".
  std::string_view words = {};  ///< What a sentence calls it, if its name does not read well as words.
  Tendency with_less_load = grows_with_backlog ? Tendency::falls : Tendency::unknown;
  Tendency with_more_nodes = with_less_load;  ///< For the same jobs.
};

constexpr MetricTraits worded(MetricTraits traits, std::string_view words) {
  traits.words = words;
  return traits;
}

/// The one declaration of something that a run reports. The texts must outlive the run's output.
struct Quantity {
  std::string_view name;
  std::string_view units;  ///< "s", "share", "jobs", "jobs/s", "J", ...
  Better better = Better::neither;
  std::string_view description;
  MetricTraits traits = {};
};

struct MetricValue {
  const Quantity* quantity;
  double value;         ///< NaN where it does not apply.
  std::string subject;  ///< What a repeated metric is about, such as a project. The column is `<name>_<subject>`.
};

struct Histogram {
  const Quantity* quantity;  ///< Describes the counts.
  std::string_view edge_units;
  std::vector<double> edges;   ///< One more than the counts; equal in all runs of a sweep.
  std::vector<double> counts;  ///< At most 64.
};

struct Series {
  const Quantity* quantity;
  std::vector<float> points;  ///< 100 in a timed run; in `fill`, one for each percent arrived.
};

/// A value for each job in arrival order: numbers or texts, never both.
struct JobColumn {
  const Quantity* quantity;
  std::vector<double> numbers;
  std::vector<std::string> texts;
};

/// All that one run reports. Effects and policies add to the lists, so runs of one sweep may differ in what they hold.
struct RunOutput {
  std::uint64_t fingerprint = 0;  ///< A hash of every job's start and end.
  std::vector<MetricValue> metrics;
  std::vector<Histogram> histograms;
  std::vector<Series> series;
  std::vector<JobColumn> jobs;  ///< Empty unless the jobs are recorded.

  void add(const Quantity& quantity, double value, std::string subject = {}) {
    metrics.push_back({&quantity, value, std::move(subject)});
  }
  /// The value of a metric, or NaN if the run has none of that name.
  double metric(std::string_view name, std::string_view subject = {}) const;
};

}  // namespace farm
