#include <algorithm>
#include <vector>

#include "experiments/text/quantities.hpp"
#include "experiments/traces/formats/job_formats.hpp"
#include "experiments/traces/site/sacct.hpp"

namespace farm::experiments::traces {
namespace {

using Cells = std::span<const std::string_view>;
using Role = JobFormat::Role;

/// Eighteen numbers, with a status in its place and the -1 of an unknown value among them.
bool is_surely_swf(Cells row) {
  constexpr std::size_t fields = 18;
  if (row.size() < fields) return false;
  row = row.first(fields);
  const auto is_number = [](std::string_view cell) { return parse_number(cell).has_value(); };
  const auto status = parse_integer(row[10]);
  return std::ranges::all_of(row, is_number) && status >= -1 && status <= 5 && std::ranges::count(row, "-1") > 0;
}

JobFormat swf() {
  return {
      .layout = {.name = "swf",
                 .title = "Standard Workload Format",
                 .bindings = {{"id", "job"},
                              {"arrival", "submit"},
                              {"wait", "wait"},
                              {"duration", "run"},
                              {"gpus", "requested_processors"},
                              {"estimate", "requested_time"},
                              {"limit", "requested_time"},
                              {"user", "user"},
                              {"project", "group"}},
                 .implied_header = "job,submit,wait,run,processors,cpu_time,used_memory,requested_processors,"
                                   "requested_time,requested_memory,status,user,group,executable,queue,partition,"
                                   "preceding_job,think_time",
                 .is_row = [](Cells row) { return row.size() >= 9 && parse_number(row[0]) && parse_number(row[1]); },
                 .is_blank_separated = true,
                 .is_surely_row = is_surely_swf},
      .prepare = [](Columns& columns) -> Refiner {
        return [allocated = columns.find("processors"), status = columns.find("status")](JobRecord& job) {
          allocated.read_amount(job.allocated_gpus);
          if (job.gpus == 0) job.gpus = job.allocated_gpus;
          if (const std::string_view code = status.text(); code == "2" || code == "3" || code == "4") {
            job.state = RowState::partial;
            job.arrival = job.arrival.value_or(never);  // Only a job's first part need have one.
          } else if (job.gpus == 0) {
            job.skip = "with no processors";
          }
          if (job.user == "-1") job.user = {};
          if (job.project == "-1") job.project = {};
        };
      },
      .has_gaps = true};
}

JobFormat itp() {
  return {
      .layout = {.name = "itp",
                 .title = "Microsoft ITP",
                 .signature = {"job_id", "submission_time", "duration", "num_gpu"},
                 .bindings = {
                     {"id", "job_id"}, {"arrival", "submission_time"}, {"duration", "duration"}, {"gpus", "num_gpu"}}}};
}

// Chronus and ElasticFlow took the layout from Tiresias, and each added columns.
JobFormat tiresias() {
  return {.layout = {.name = "tiresias",
                     .title = "job list of Tiresias, Chronus or ElasticFlow",
                     .signature = {"job_id", "submit_time", "num_gpu", "duration"},
                     .bindings = {{"id", "job_id"},
                                  {"arrival", "submit_time"},
                                  {"duration", "duration"},
                                  {"gpus", "num_gpu"},
                                  {"user", "user"},
                                  {"class", "model_name"}}}};
}

// Its jobs have no run times: those follow from their applications' profiles.
JobFormat pollux() {
  return {.layout = {.name = "pollux",
                     .title = "workload of Pollux or Sia",
                     .signature = {"name", "time", "application", "num_replicas", "batch_size"},
                     .bindings = {{"id", "name"},
                                  {"arrival", "time"},
                                  {"class", "application"},
                                  {"gpus", "num_replicas"},
                                  {"global_batch", "batch_size"}}}};
}

/// The option by which a job is told its number of steps, a flag, and that number.
template <std::size_t Option>
bool is_gavel_row(Cells row) {
  return row[Option].starts_with('-') && !parse_number(row[Option]) && parse_integer(row[Option + 1]) &&
         parse_number(row[Option + 2]);
}

// The authors' files have ten columns or seven, and no header.
JobFormat gavel(TableLayout layout) {
  layout.name = "gavel";
  layout.title = "Gavel trace";
  layout.bindings = {{"id", "job"},    {"arrival", "arrival_s"}, {"duration", "total_steps", "ms"},
                     {"gpus", "gpus"}, {"class", "job_type"},    {"priority", "weight"}};
  return {.layout = std::move(layout), .counts_steps = true};
}

JobFormat philly() {
  return {.layout = {.name = "philly",
                     .title = "Microsoft Philly",
                     .signature = {"jobid", "vc", "submitted_time", "first_start", "run_time", "gpus"},
                     .bindings = {{"id", "jobid"},
                                  {"arrival", "submitted_time"},
                                  {"start", "first_start"},
                                  {"duration", "run_time"},
                                  {"gpus", "gpus"},
                                  {"user", "user"},
                                  {"project", "vc"}}}};
}

JobFormat flat_copy() {
  return {
      .layout = {
          .name = "flat",
          .title = "flat copy of Philly or Lingjun",
          .signature = {"job id", "arrival time (sec)", "size", "duration (sec)"},
          .bindings = {
              {"id", "job id"}, {"arrival", "arrival time (sec)"}, {"duration", "duration (sec)"}, {"gpus", "size"}}}};
}

// Acme's `duration` can include the wait, so both logs are read by their starts and ends.
JobFormat helios_or_acme(std::string_view name, std::string_view title, std::string_view own_column) {
  return {.layout = {.name = name,
                     .title = title,
                     .signature = {"job_id", "gpu_num", "submit_time", "start_time", "end_time", own_column},
                     .bindings = {{"id", "job_id"},
                                  {"arrival", "submit_time"},
                                  {"start", "start_time"},
                                  {"end", "end_time"},
                                  {"gpus", "gpu_num"},
                                  {"cpus", "cpu_num"},
                                  {"user", "user"},
                                  {"project", "vc"},
                                  {"class", "type"}}}};
}

// Its `walltime_limit_s` is a copy of the run time, and no estimate.
JobFormat helios_slice() {
  return {.layout = {.name = "helios",
                     .title = "slice of SenseTime Helios",
                     .signature = {"job_id", "tenant", "submit_time", "num_chips", "duration_s"},
                     .bindings = {{"id", "job_id"},
                                  {"arrival", "submit_time", "us"},
                                  {"duration", "duration_s"},
                                  {"gpus", "num_chips"},
                                  {"user", "user"},
                                  {"project", "tenant"}}}};
}

bool is_pai_row(Cells row) {
  constexpr auto statuses = std::to_array<std::string_view>({"Terminated", "Failed", "Running", "Waiting"});
  return std::ranges::any_of(statuses, [&](std::string_view status) { return same_but_for_case(row[3], status); });
}

JobFormat pai_jobs() {
  return {.layout = {.name = "alibaba-pai",
                     .title = "Alibaba PAI job table",
                     .signature = {"job_name", "inst_id", "user", "start_time", "end_time"},
                     .bindings = {{"id", "job_name"}, {"arrival", "start_time"}, {"end", "end_time"}, {"user", "user"}},
                     .implied_header = "job_name,inst_id,user,status,start_time,end_time",
                     .is_row = is_pai_row},
          .role = Role::needs_parts,
          .has_gaps = true};
}

// `gpu_type` is what a task received, not what it asked for.
JobFormat pai_tasks() {
  return {.layout = {.name = "alibaba-pai",
                     .title = "Alibaba PAI task table",
                     .signature = {"job_name", "inst_num", "start_time", "end_time", "plan_gpu"},
                     .bindings = {{"id", "job_name"},
                                  {"arrival", "start_time"},
                                  {"end", "end_time"},
                                  {"workers", "inst_num"},
                                  {"gpus", "plan_gpu", "percent"},
                                  {"cpus", "plan_cpu", "percent"},
                                  {"memory", "plan_mem", "GiB"}},
                     .implied_header =
                         "job_name,task_name,inst_num,status,start_time,end_time,plan_cpu,plan_mem,plan_gpu,gpu_type",
                     .is_row = is_pai_row},
          .prepare = [](Columns&) -> Refiner {
            return [](JobRecord& task) {
              task.start = task.arrival;
              task.wait = SimTime{-1};
            };
          },
          .role = Role::parts_or_jobs,
          .has_gaps = true,
          .per_worker = true};
}

JobFormat pai_job_list(std::string_view workers, bool per_worker) {
  return {.layout = {.name = "alibaba-pai",
                     .title = "Alibaba PAI job list",
                     .signature = {"job_id", workers, "submit_time", "num_gpu", "duration"},
                     .bindings = {{"id", "job_id"},
                                  {"arrival", "submit_time"},
                                  {"duration", "duration"},
                                  {"estimate", "group_gpu_dur"},
                                  {"workers", workers},
                                  {"gpus", "num_gpu"},
                                  {"cpus", "num_cpu"},
                                  {"user", "user"}}},
          .has_gaps = true,
          .per_worker = per_worker};
}

JobFormat alibaba_2023() {
  return {.layout = {.name = "alibaba-2023",
                     .title = "Alibaba 2023 pod list",
                     .signature = {"cpu_milli", "memory_mib", "num_gpu", "gpu_milli"},
                     .bindings = {{"id", "name"},
                                  {"arrival", "creation_time"},
                                  {"start", "scheduled_time"},
                                  {"end", "deletion_time"},
                                  {"gpus", "num_gpu"},
                                  {"cpus", "cpu_milli", "milli"},
                                  {"memory", "memory_mib", "MiB"},
                                  {"models", "gpu_spec"},
                                  {"qos", "qos"},
                                  {"workers", "=1"},
                                  {"type", "=inference"}}},
          .prepare = [](Columns& columns) -> Refiner {
            return [share = columns.find("gpu_milli")](JobRecord& pod) {
              if (pod.gpus != one_gpu) return;
              pod.gpus = share.count(one_gpu).value_or(0);
              if (pod.gpus == 0) share.fail("is no share of the pod's one GPU", "write 1000 for a whole GPU");
            };
          }};
}

JobFormat alibaba_2025() {
  return {.layout = {.name = "alibaba-2025",
                     .title = "Alibaba 2025 recommendation serving",
                     .signature = {"instance_sn", "gpu_request", "creation_time", "scheduled_time", "deletion_time"},
                     .bindings = {{"id", "instance_sn"},
                                  {"arrival", "creation_time"},
                                  {"start", "scheduled_time"},
                                  {"end", "deletion_time"},
                                  {"gpus", "gpu_request"},
                                  {"cpus", "cpu_request"},
                                  {"memory", "memory_request", "GiB"},
                                  {"project", "app_name"},
                                  {"workers", "=1"},
                                  {"type", "=inference"}}},
          .prepare = [](Columns&) -> Refiner {
            return [](JobRecord& instance) {
              instance.outlives_log = !instance.end;
              if (!instance.start || !instance.end) instance.remark = "ran before or after the log, and are cut to it";
              if (!instance.arrival) instance.wait = SimTime{-1};
              instance.arrival = instance.arrival.value_or(SimTime{});
              instance.start = instance.start.value_or(*instance.arrival);
            };
          },
          .has_gaps = true};
}

JobFormat alibaba_spot() {
  return {.layout = {.name = "alibaba-spot",
                     .title = "Alibaba 2026 spot GPUs",
                     .signature = {"gpu_request", "worker_num", "submit_time", "duration", "job_type"},
                     .bindings = {{"id", "job_name"},
                                  {"arrival", "submit_time"},
                                  {"duration", "duration"},
                                  {"workers", "worker_num"},
                                  {"gpus", "gpu_request"},
                                  {"cpus", "cpu_request"},
                                  {"models", "gpu_model"},
                                  {"project", "organization"},
                                  {"qos", "job_type"}}},
          .prepare = [](Columns& columns) -> Refiner {
            return [type = columns.find("job_type")](JobRecord& job) {
              job.priority = same_but_for_case(type.text(), "HP") ? 1 : 0;
              if (job.priority == 0 && !same_but_for_case(type.text(), "Spot")) type.fail("is neither HP nor Spot");
            };
          },
          .per_worker = true};
}

JobFormat alibaba_genai() {
  return {.layout = {.name = "alibaba-genai",
                     .title = "Alibaba 2026 image requests, one GPU each",
                     .signature = {"gmt_create", "predict_type", "predict_status", "exec_time_seconds"},
                     .bindings = {{"arrival", "gmt_create"},
                                  {"duration", "exec_time_seconds"},
                                  {"user", "groupId"},
                                  {"class", "predict_type"},
                                  {"gpus", "=1"},
                                  {"type", "=inference"}}},
          .prepare = [](Columns& columns) -> Refiner {
            return [status = columns.find("predict_status")](JobRecord& request) {
              const auto is = [&](std::string_view word) { return same_but_for_case(status.text(), word); };
              if (is("SUCCEED")) return;
              if (!is("FAILED") && !is("PENDING") && !is("PROCESSING")) status.fail("is no status of this log");
              request.skip = "that did not succeed";
            };
          }};
}

JobFormat lingjun_jobs() {
  return {.layout = {.name = "lingjun",
                     .title = "Alibaba Lingjun job table",
                     .signature = {"job_name", "gmt_job_submitted", "gmt_job_running", "gmt_job_finished"},
                     .bindings = {{"id", "job_name"},
                                  {"arrival", "gmt_job_submitted"},
                                  {"start", "gmt_job_running"},
                                  {"end", "gmt_job_finished"},
                                  {"project", "workspace_name"},
                                  {"class", "model"}}},
          .prepare = [](Columns& columns) -> Refiner {
            return [stopped = columns.find("gmt_job_stopped")](JobRecord& job) {
              if (!job.end) job.end = stopped.moment();
              if (job.start && job.start < job.arrival) job.skip = "that start before they are submitted";
            };
          },
          .role = Role::needs_parts,
          .has_gaps = true};
}

/// The value of a key in a flat JSON object whose texts hold no commas.
std::string_view flat_json_value(std::string_view object, std::string_view quoted_key) {
  const std::size_t key = object.find(quoted_key);
  if (key == std::string_view::npos) return "0";
  object.remove_prefix(std::min(object.size(), object.find_first_not_of("\": ", key + quoted_key.size())));
  return object.substr(0, object.find_first_of("\",}"));
}

JobFormat lingjun_workers() {
  return {.layout = {.name = "lingjun",
                     .title = "Alibaba Lingjun worker table",
                     .signature = {"job_name", "worker_name", "replica_type", "RES"},
                     .bindings = {{"id", "job_name"}, {"workers", "=1"}}},
          .prepare = [](Columns& columns) -> Refiner {
            return [resources = columns.find("RES")](JobRecord& worker) {
              const auto gpus = parse_integer(flat_json_value(resources.text(), "/gpu\""));
              if (!gpus || *gpus < 0 || *gpus > most_gpus_per_node) resources.fail("has no readable count of GPUs");
              worker.gpus = *gpus * one_gpu;
            };
          },
          .role = Role::parts};
}

JobFormat supercloud() {
  return {.layout = {.name = "supercloud",
                     .title = "MIT Supercloud",
                     .signature = {"id_job", "time_submit", "time_start", "time_end", "tres_alloc"},
                     .bindings = {{"id", "id_job"},
                                  {"arrival", "time_submit"},
                                  {"start", "time_start"},
                                  {"end", "time_end"},
                                  {"user", "id_user"},
                                  {"project", "id_user"},
                                  {"pool", "partition"},
                                  {"class", "job_type"}}},
          .prepare = supercloud_rules,
          .has_whole_gpus = true};
}

JobFormat supercloud_gpu_summary() {
  return {.layout = {.name = "supercloud",
                     .title = "MIT Supercloud GPU summary",
                     .signature = {"id_job", "gpu_id", "maxgpumemoryused_bytes"},
                     .bindings = {{"id", "id_job"}, {"gpu_memory", "maxgpumemoryused_bytes", "B"}}},
          .prepare = [](Columns&) -> Refiner {
            // Measured sizes nearly all differ, and each distinct request costs the simulator time.
            constexpr MiB step = 256;
            return [](JobRecord& gpu) {
              if (gpu.gpu_memory > step) gpu.gpu_memory -= gpu.gpu_memory % step;
            };
          },
          .role = Role::parts};
}

// Neither Slurm log binds its priority: that is the outcome of the site's weights, and no input to others.
JobFormat sacct(std::string_view id) {
  return {.layout = {.name = "sacct",
                     .title = "Slurm accounting",
                     .signature = {id, "Submit", "Start"},
                     .bindings = {{"id", id},
                                  {"arrival", "Submit"},
                                  {"start", "Start"},
                                  {"end", "End"},
                                  {"duration", "Elapsed"},
                                  {"duration", "ElapsedRaw"},
                                  {"user", "User"},
                                  {"project", "Account"},
                                  {"pool", "Partition"},
                                  {"qos", "QOS"}},
                     .slurm_advice = "run sacct with --parsable2 and a --delimiter that no text holds, such as '|#|', "
                                     "or leave free text such as JobName out of its --format"},
          .prepare = sacct_rules,
          .has_whole_gpus = true,
          .has_attempts = true,
          .without_gpus =
              "Slurm records GPUs only if AccountingStorageTRES in slurm.conf includes gres/gpu, and only "
              "from then on"};
}

}  // namespace

std::span<const JobFormat> job_formats() {
  static const std::vector<JobFormat> formats{
      // Before farm's own, which would also match.
      gavel({.signature = {"job_type", "gpus", "total_steps", "arrival_s"}}),
      {.layout = {.name = "csv", .title = "CSV", .signature = {"arrival", "gpus"}}},
      swf(),
      itp(),
      philly(),
      flat_copy(),
      helios_or_acme("helios", "SenseTime Helios", "vc"),
      helios_slice(),
      helios_or_acme("acme", "Shanghai AI Laboratory Acme", "gpu_time"),
      pai_jobs(),
      pai_tasks(),
      pai_job_list("num_inst", true),
      pai_job_list("num_pod", false),
      tiresias(),
      pollux(),
      gavel({.implied_header = "job_type,command,folder,steps_option,needs_data,total_steps,gpus,weight,slo,arrival_s",
             .is_row = is_gavel_row<3>}),
      gavel({.implied_header = "job_type,command,steps_option,needs_data,total_steps,arrival_s,gpus",
             .is_row = is_gavel_row<2>}),
      alibaba_2023(),
      alibaba_2025(),
      alibaba_spot(),
      alibaba_genai(),
      lingjun_jobs(),
      lingjun_workers(),
      supercloud(),
      supercloud_gpu_summary(),
      sacct("JobID"),
      sacct("JobIDRaw"),
      {.layout = {.name = "csv", .title = "CSV of requests", .signature = {"gpus"}, .is_closed = true}}};
  return formats;
}

}  // namespace farm::experiments::traces
