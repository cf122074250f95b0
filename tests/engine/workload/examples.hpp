#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <cmath>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/model/errors.hpp"
#include "engine/workload/workload.hpp"

// Small clusters, traces and sources for the tests of workloads.
namespace farm::workload_examples {

using namespace std::chrono_literals;

inline Cluster nodes_of_eight(int count) { return Cluster({{.count = count, .type = {.gpus = 8}}}); }

struct Row {
  SimTime arrival;
  SimTime duration;
  double gpus = 1;
  SimTime estimate{};
  std::string user;
};

/// Row i has the id "job-i".
inline std::shared_ptr<Trace> trace_of(const std::vector<Row>& rows) {
  auto trace = std::make_shared<Trace>();
  std::map<double, ShapeId> shapes;
  for (const Row& row : rows) {
    const auto [entry, is_new] = shapes.emplace(row.gpus, shapes.size());
    if (is_new) trace->requests.push_back({.gpus = std::llround(row.gpus * one_gpu)});
    Submission job{{.arrival = row.arrival, .estimate = row.estimate, .shape = entry->second}};
    job.row = static_cast<std::int32_t>(trace->jobs.size());
    job.user = trace->names.users.add(row.user);
    job.duration = row.duration;
    trace->ids.push_back("job-" + std::to_string(job.row));
    trace->jobs.push_back(job);
  }
  return trace;
}

inline Source hour_long_jobs(double gpus = 1) {
  return {.sizes = {{.gpus = Constant{gpus}, .duration = Exponential{3600}}}};
}

inline WorkloadSettings sample_of(const Source& source, std::int64_t jobs, double load) {
  return {.mode = Mode::sample, .mix = {{"only", 1, source}}, .jobs = jobs, .load = load};
}

template <class Field, class Owner>
std::vector<Field> column(const JobList& list, Field Owner::*field) {
  std::vector<Field> values;
  values.reserve(list.jobs.size());
  for (const Submission& job : list.jobs) values.push_back(job.*field);
  return values;
}

inline JobList measured_only(JobList list) {
  std::erase_if(list.jobs, [](const Submission& job) { return !job.measured; });
  return list;
}

/// "key: message" of the refusal, or "accepted".
inline std::string refusal_of(const WorkloadSettings& settings, int nodes = 1) {
  try {
    const Workload workload(settings, nodes_of_eight(nodes));
  } catch (const InputError& error) {
    return error.detail().key + ": " + error.what();
  }
  return "accepted";
}

struct Moments {
  double count = 0;
  double sum = 0;
  double squares = 0;

  void add(double value) {
    count += 1;
    sum += value;
    squares += value * value;
  }
  double mean() const { return sum / count; }
  double variance() const { return squares / count - mean() * mean(); }
  double standard_error() const { return std::sqrt(variance() / count); }
};

}  // namespace farm::workload_examples
