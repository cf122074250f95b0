#include "experiments/traces/fetch/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

namespace farm::experiments::traces {
namespace {

std::vector<PublicFile> alibaba_2023_files() {
  std::vector<PublicFile> files{{"openb_node_list_all_node.csv"}, {"openb_node_list_gpu_node.csv"}};
  for (const char* list :
       {"default", "cpu050", "cpu100", "cpu200", "cpu250", "gpushare40", "gpushare60", "gpushare80", "gpushare100",
        "gpuspec10", "gpuspec20", "gpuspec25", "gpuspec33", "multigpu20", "multigpu30", "multigpu40", "multigpu50"}) {
    files.push_back({fmt::format("openb_pod_list_{}.csv", list)});
  }
  return files;
}

constexpr std::string_view alibaba_terms = "for research or study, as github.com/alibaba/clusterdata states";

}  // namespace

std::span<const PublicTrace> public_traces() {
  static const std::vector<PublicTrace> traces{
      {.name = "itp",
       .folder = "microsoft_itp_2021",
       .about = "Microsoft ITP, 2021: training jobs on ten clusters",
       .address = "https://github.com/microsoft/elasticflow-traces/raw/main/data/",
       .files = {{"raw-traces.tar.gz", "67398e1a89245c50ae0881bf997e6cda0c95f9f47980af5bc56d67998965669f", true}},
       .licence = "MIT",
       .citation = "ElasticFlow: An Elastic Serverless Training Platform for Distributed Deep Learning, ASPLOS 2023"},
      {.name = "philly",
       .folder = "philly_2017",
       .about = "Microsoft Philly, 2017: training jobs (1 GB)",
       .address = "https://github.com/msr-fiddle/philly-traces/raw/master/",
       .files = {{"trace-data.tar.gz", "2037ccf63a725a02be718b0e1aeee6142c90b7f62d0d849295120e9f6ba13d2c"}},
       .licence = "CC BY 4.0",
       .citation = "Jeon et al., Analysis of Large-Scale Multi-Tenant GPU Clusters for DNN Training Workloads, USENIX "
                   "ATC 2019"},
      {.name = "helios",
       .folder = "helios_2020",
       .about = "SenseTime Helios, 2020: four Slurm clusters",
       .address = "https://github.com/S-Lab-System-Group/HeliosData/raw/HEAD/",
       .files = {{"data.zip"}},
       .licence = "CC BY 4.0",
       .citation = "Hu et al., Characterization and Prediction of Deep Learning Workloads in Large-Scale GPU "
                   "Datacenters, SC 2021"},
      {.name = "acme",
       .folder = "acme_2023",
       .about = "Shanghai AI Laboratory Acme, 2023: language-model development",
       .address = "https://huggingface.co/datasets/Qinghao/AcmeTrace/resolve/main/data/job_trace/",
       .files = {{"trace_seren.csv"}, {"trace_kalos.csv"}},
       .licence = "CC BY 4.0",
       .citation = "Hu et al., Characterization of Large Language Model Development in the Datacenter, NSDI 2024"},
      {.name = "alibaba-pai",
       .folder = "alibaba_pai_2020",
       .about = "Alibaba PAI, 2020: jobs, tasks and machines, with GPU shares",
       .address = "https://aliopentrace.oss-cn-beijing.aliyuncs.com/v2020GPUTraces/",
       .files = {{"pai_job_table.tar.gz", "5aad7f7caac501136d14ed6a48e40546f825d7b0617a3a4f337e2348fe0a6cb0"},
                 {"pai_task_table.tar.gz", "cd1d6dc3215d2a8607ccf6b6dd952b5db776df86926c73259fea7c1499ac40e5"},
                 {"pai_machine_spec.tar.gz", "cc0d38a4045af1b1af8179de8b1b54b1ddd995e6160d6d061a6b1000f1276c2d", true}},
       .licence = "CC BY 4.0",
       .citation = "Weng et al., MLaaS in the Wild, NSDI 2022"},
      {.name = "alibaba-2023",
       .folder = "alibaba_2023",
       .about = "Alibaba, 2023: pods that share GPUs, and their nodes",
       .address = "https://github.com/alibaba/clusterdata/raw/master/cluster-trace-gpu-v2023/csv/",
       .files = alibaba_2023_files(),
       .licence = alibaba_terms,
       .citation = "Weng et al., Beware of Fragmentation, USENIX ATC 2023"},
      {.name = "alibaba-2025",
       .folder = "alibaba_2025_dlrm",
       .about = "Alibaba, 2025: instances that serve recommendation models",
       .address = "https://github.com/alibaba/clusterdata/raw/master/cluster-trace-gpu-v2025/",
       .files = {{"disaggregated_DLRM_trace.csv", "fb17bc4b3f412d5280f70f04a1bdf2adfc4429d1e61237a5b106e86206414295"}},
       .licence = alibaba_terms,
       .citation =
           "Yang et al., GPU-Disaggregated Serving for Deep Learning Recommendation Models at Scale, NSDI 2025"},
      {.name = "alibaba-spot",
       .folder = "alibaba_2026_spot",
       .about = "Alibaba, 2026: high-priority and spot jobs, and their nodes",
       .address = "https://github.com/alibaba/clusterdata/raw/master/cluster-trace-v2026-spot-gpu/",
       .files = {{"node_info_df.csv", "1aba161961a5a4a1a61aa581383c5e5abe3400b59f8597ba8c4eef7597bc9d18"},
                 {"job_info_df.csv"}},
       .licence = alibaba_terms,
       .citation = "Duan et al., GFS, ASPLOS 2026"},
      {.name = "alibaba-genai",
       .folder = "alibaba_2026_genai",
       .about = "Alibaba, 2026: image-generation requests",
       .address = "https://github.com/alibaba/clusterdata/raw/master/cluster-trace-v2026-GenAI/",
       .files = {{"lora_request_trace.csv", "263fb88f1095f62d360cf89ded8cfc24fa2c5d111c1b16e7aaa9ccbfc4b37d78"}},
       .licence = alibaba_terms,
       .citation = "Lin et al., Understanding Diffusion Model Serving in Production, SoCC 2025"},
      {.name = "lingjun",
       .folder = "alibaba_lingjun_2023",
       .about = "Alibaba Lingjun, 2023: large-model training",
       .address = "https://github.com/alibaba/alibaba-lingjun-dataset-2023/raw/HEAD/data/",
       .files = {{"job.csv"}, {"worker.csv"}, {"topo.csv"}},
       .licence = "Apache-2.0",
       .citation = "Cao et al., Crux: GPU-Efficient Communication Scheduling for Deep Learning Training, SIGCOMM 2024"},
      {.name = "supercloud",
       .folder = "mit_supercloud",
       .about = "MIT Supercloud, 2021: a Slurm log, and each job's GPU summary",
       .address = "https://mit-supercloud-dataset.s3.us-west-2.amazonaws.com/",
       .files = {{"datacenter-challenge/202201/slurm-log.csv"},
                 {"2022-hpca/scheduler_data.csv"},
                 {"2022-hpca/dcgm.csv"}},
       .licence = "reported as CC BY-NC-ND 4.0: no commercial use, and no sharing of altered copies",
       .citation = "Samsi et al., The MIT Supercloud Dataset, IEEE HPEC 2021",
       .sample = "slurm-log-queueing-clean.csv"},
      // GitHub does not promise the bytes of an archive, so these three are pinned by their commits.
      {.name = "gavel",
       .folder = "gavel",
       .about = "Gavel, 2020: training jobs, and their speeds on three GPU models",
       .address = "https://github.com/stanford-futuredata/gavel/archive/",
       .files = {{"c4fa40097339e9608ab71fd64c8bdea96a5e4a4c.tar.gz",
                  "",
                  true,
                  {{"scheduler/simulation_throughputs.json", "simulation_throughputs.json"},
                   {"scheduler/traces/physical_cluster/max_min_fairness.trace", "max_min_fairness.csv"},
                   {"scheduler/traces/physical_cluster/minimize_makespan.trace", "minimize_makespan.csv"},
                   {"scheduler/traces/msr/seed=0/", "philly/"}}}},
       .licence = "MIT; the Philly arrivals are CC BY 4.0",
       .citation = "Narayanan et al., Heterogeneity-Aware Cluster Scheduling Policies for Deep Learning Workloads, "
                   "OSDI 2020"},
      {.name = "pollux",
       .folder = "pollux",
       .about = "Pollux, 2021: workloads, and profiles of six applications on T4s",
       .address = "https://github.com/petuum/adaptdl/archive/",
       .files = {{"c793c7089bd307462686339d29707925c461f9a9.tar.gz",
                  "",
                  true,
                  {{"simulator/traces/", "profiles/"},
                   {"simulator/workloads/", "workloads/load-1.0/"},
                   {"simulator/workloads-0.5/", "workloads/load-0.5/"},
                   {"simulator/workloads-1.5/", "workloads/load-1.5/"},
                   {"simulator/workloads-2.0/", "workloads/load-2.0/"},
                   {"simulator/workloads-realistic/", "workloads/realistic/"}}}},
       .licence = "Apache-2.0 by its source headers; the Philly arrivals are CC BY 4.0",
       .citation =
           "Qiao et al., Pollux: Co-adaptive Cluster Scheduling for Goodput-Optimized Deep Learning, OSDI 2021"},
      {.name = "sia",
       .folder = "sia",
       .about = "Sia, 2023: workloads, and profiles of Pollux's applications on five GPU models",
       .address = "https://github.com/siasosp23/artifacts/archive/",
       .files = {{"aaf7a0de7b6cb5eab06ea020467ede5d2fd18e70.tar.gz",
                  "",
                  true,
                  {{"sia-simulator/traces/", "profiles/"}, {"sia-simulator/workloads/", "workloads/"}}}},
       .licence = "none is stated, so do not pass the files on",
       .citation = "Jayaram Subramanya et al., Sia: Heterogeneity-aware, goodput-optimized ML-cluster scheduling, "
                   "SOSP 2023"}};
  return traces;
}

const PublicTrace* public_trace_of(const std::filesystem::path& path) {
  const auto traces = public_traces();
  const auto known = std::ranges::find_if(traces, [&](const PublicTrace& trace) {
    return path.is_relative() && path.lexically_normal().string().starts_with(fmt::format("{}/", trace.folder));
  });
  return known == traces.end() ? nullptr : &*known;
}

std::optional<std::filesystem::path> sample_of(const std::filesystem::path& path) {
  const PublicTrace* trace = public_trace_of(path);
  if (trace == nullptr || trace->sample.empty()) return std::nullopt;
  if (path.filename() != std::filesystem::path(trace->files.front().name).filename()) return std::nullopt;
  return path.parent_path() / trace->sample;
}

std::optional<std::string> note_on_sample(const std::filesystem::path& path) {
  for (const PublicTrace& trace : public_traces()) {
    if (path.filename() != trace.sample) continue;
    return fmt::format("{} is a thinned sample; for the whole log, run: farm fetch {}", trace.sample, trace.name);
  }
  return std::nullopt;
}

std::optional<std::filesystem::path> trace_store() {
  const char* folder = std::getenv("FARM_TRACES");
  return folder == nullptr || *folder == '\0' ? std::nullopt : std::optional<std::filesystem::path>(folder);
}

}  // namespace farm::experiments::traces
