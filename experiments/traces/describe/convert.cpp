#include "experiments/traces/describe/convert.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "analysis/results/csv.hpp"
#include "engine/model/errors.hpp"
#include "experiments/text/dates.hpp"

namespace farm::experiments::traces {
namespace {

struct OutputColumn {
  std::string name;
  std::function<std::string(const Submission&, const Request&)> cell;
};

/// A count of millionths or thousandths, exactly.
std::string decimal_text(std::int64_t parts, std::int64_t per_whole) {
  std::string text = fmt::to_string(parts / per_whole);
  if (parts % per_whole == 0) return text;
  text += '.' + fmt::to_string(per_whole + parts % per_whole).substr(1);
  return text.erase(text.find_last_not_of('0') + 1);
}

std::string seconds_cell(SimTime time) { return decimal_text(time.count(), 1'000'000); }
std::string span_cell(SimTime time) { return time > SimTime{} && time < never ? seconds_cell(time) : ""; }
std::string memory_cell(MiB size) { return size > 0 ? fmt::format("{}MiB", size) : ""; }
std::string count_cell(int count) { return count != 0 ? fmt::to_string(count) : ""; }

/// farm's own CSV has only equal workers, so a job of 3 + 2 GPUs gets five.
int equal_workers(const Request& request) {
  int workers = request.workers;
  while (workers > 0 && request.gpus > workers * one_gpu && request.gpus % (workers * one_gpu) != 0) ++workers;
  return workers;
}

std::vector<OutputColumn> output_columns(const Trace& trace) {
  using analysis::csv_field;
  using J = const Submission&;
  using R = const Request&;
  const JobNames& names = trace.names;
  const bool needs_unit = std::ranges::all_of(trace.jobs, could_be_day_number, &Submission::arrival);
  std::set<std::int32_t> pending_rows;
  for (const Job& job : trace.pending) pending_rows.insert(job.row);
  std::vector<OutputColumn> columns{
      {"id", [&](J job, R) { return csv_field(trace.id_of(job.row)); }},
      {"arrival", [&trace, needs_unit](
                      J job, R) { return trace.has_times ? seconds_cell(job.arrival) + (needs_unit ? "s" : "") : ""; }},
      {"duration",
       [&trace, pending_rows](J job, R) {
         return trace.has_times && !pending_rows.contains(job.row) ? seconds_cell(job.duration) : "";
       }},
      {"gpus", [](J, R request) { return decimal_text(request.gpus, one_gpu); }},
      {"min_gpus", [](J, R request) { return count_cell(static_cast<int>(request.min_gpus / one_gpu)); }},
      {"max_gpus", [](J, R request) { return count_cell(static_cast<int>(request.max_gpus / one_gpu)); }},
      {"global_batch", [&](J job, R) { return count_cell(trace.batch_size(job.row)); }},
      {"gpu_memory", [](J, R request) { return memory_cell(request.gpu_memory); }},
      {"cpus", [](J, R request) { return request.cpus > 0 ? decimal_text(request.cpus, one_cpu) : ""; }},
      {"memory", [](J, R request) { return memory_cell(request.memory); }},
      {"workers", [](J, R request) { return count_cell(equal_workers(request)); }},
      {"models", [](J, R request) { return csv_field(fmt::format("{}", fmt::join(request.models, "|"))); }},
      {"accelerator", [](J, R request) { return request.accelerator == Accelerator::npu ? "npu" : ""; }},
      {"pool", [](J, R request) { return csv_field(request.pool); }},
      {"estimate", [](J job, R) { return span_cell(job.estimate); }},
      {"limit", [](J job, R) { return span_cell(job.limit); }},
      {"priority", [](J job, R) { return count_cell(job.priority); }},
      {"type", [](J job, R) { return job.type == JobType::inference ? "inference" : ""; }},
      {"user", [&](J job, R) { return csv_field(names.users[job.user]); }},
      {"project", [&](J job, R) { return csv_field(names.projects[job.project]); }},
      {"qos", [&](J job, R) { return csv_field(names.qos[job.qos]); }},
      {"class", [&](J job, R) { return csv_field(names.classes[job.job_class]); }},
      {"wait",
       [&](J job, R) { return trace.recorded_wait(job.row) ? seconds_cell(*trace.recorded_wait(job.row)) : ""; }}};
  for (const auto& extra : trace.extras) {
    const bool is_taken = std::ranges::count(columns, extra.first, &OutputColumn::name) > 0;
    columns.push_back(
        {(is_taken ? "extra_" : "") + extra.first, [&](J job, R) { return csv_field(extra.second[job.row]); }});
  }
  std::erase_if(columns, [&](const OutputColumn& column) {
    return std::ranges::all_of(trace.jobs, [&](J job) { return column.cell(job, trace.requests[job.shape]).empty(); });
  });
  return columns;
}

}  // namespace

void write_trace_csv(const Trace& trace, const std::function<void(std::string_view)>& write) {
  if (trace.counts_steps) {
    throw InputError("this trace counts steps, which farm's own CSV has no column for",
                     {.advice = "name the file itself in a spec, with hardware.speeds"});
  }
  constexpr std::size_t piece = 1 << 18;
  const std::vector<OutputColumn> columns = output_columns(trace);
  std::string text;
  for (const OutputColumn& column : columns) text += analysis::csv_field(column.name) + ',';
  text.back() = '\n';
  for (const Submission& job : trace.jobs) {
    if (text.size() > piece) {
      write(text);
      text.clear();
    }
    for (const OutputColumn& column : columns) text.append(column.cell(job, trace.requests[job.shape])).push_back(',');
    text.back() = '\n';
  }
  write(text);
}

}  // namespace farm::experiments::traces
