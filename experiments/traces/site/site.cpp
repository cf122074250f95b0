#include "experiments/traces/site/site.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "experiments/text/strings.hpp"
#include "experiments/traces/slurm/slurm_conf.hpp"

namespace farm::experiments::traces {
namespace {

/// The name under which the folder has a file, plain or compressed; empty if it has none.
std::string stored_name(const std::filesystem::path& folder, const std::string& name) {
  for (const char* ending : {"", ".gz", ".zst", ".xz", ".bz2"}) {
    if (std::filesystem::exists(folder / (name + ending))) return name + ending;
  }
  return {};
}

/// Each account's parent, which sshare shows by indenting.
std::map<std::string, std::string, std::less<>> parents_by_indent(const std::vector<SlurmRecord>& shares) {
  std::map<std::string, std::string, std::less<>> parents;
  std::vector<std::string> above;
  for (const SlurmRecord& row : shares) {
    if (row["Account"].empty() || !row["User"].empty()) continue;
    above.resize(row.find("Account")->find_first_not_of(' '));
    if (!above.empty()) parents.emplace(row["Account"], above.back());
    above.emplace_back(row["Account"]);
  }
  return parents;
}

/// Without sacctmgr's list, sshare's gives the accounts, users and shares.
std::vector<SlurmRecord> settle_associations(std::vector<SlurmRecord> rows, const std::vector<SlurmRecord>& shares,
                                             std::string_view cluster) {
  if (rows.empty()) {
    rows = shares;
    for (SlurmRecord& row : rows) row.fields.emplace_back("Share", std::string(row["RawShares"]));
  }
  std::erase_if(rows, [&](const SlurmRecord& row) {
    return !cluster.empty() && !row["Cluster"].empty() && !same_but_for_case(row["Cluster"], cluster);
  });
  const auto parents = parents_by_indent(shares);
  for (SlurmRecord& row : rows) {
    if (row["Cluster"] != rows.front()["Cluster"]) {
      row.refuse("Cluster", "is the second in the file", "add scontrol-config.txt, which says which one is meant");
    }
    if (!row["ParentName"].empty()) continue;
    const auto parent = parents.find(row["Account"]);
    const bool is_shown = row["Par Name"].empty() && parent != parents.end();
    row.fields.emplace_back("ParentName", is_shown ? parent->second : std::string(row["Par Name"]));
  }
  return rows;
}

}  // namespace

Site read_site(const std::filesystem::path& folder) {
  const auto has = [&](const std::string& name) { return !stored_name(folder, name).empty(); };
  const auto path = [&](const std::string& name) { return folder / stored_name(folder, name); };
  const auto table = [&](const std::string& name) {
    return has(name) ? read_slurm_table(path(name)) : std::vector<SlurmRecord>{};
  };
  std::optional<SlurmConf> parsed;
  const auto conf = [&]() -> SlurmConf& {
    if (!parsed) parsed = has("slurm.conf") ? read_slurm_conf(path("slurm.conf")) : SlurmConf{};
    return *parsed;
  };
  Site site{.job_file = stored_name(folder, "jobs.txt")};
  for (const char* name : {"scontrol-node.txt", "slurm.conf", "nodes.txt"}) {
    if (site.node_file.empty()) site.node_file = stored_name(folder, name);
  }
  site.config = has("scontrol-config.txt") ? read_scontrol_config(path("scontrol-config.txt")) : conf().settings;
  site.nodes = has("scontrol-node.txt") ? read_slurm_conf(path("scontrol-node.txt")).nodes : conf().nodes;
  site.partitions = has("scontrol-partition.txt")
                        ? read_scontrol_records(path("scontrol-partition.txt"), "PartitionName")
                        : conf().partitions;
  if (has("scontrol-reservation.txt")) {
    site.reservations = read_scontrol_records(path("scontrol-reservation.txt"), "ReservationName");
  }
  site.qos = table("sacctmgr-qos.txt");
  site.associations = settle_associations(table("sacctmgr-assoc.txt"), table("sshare.txt"), site.config["ClusterName"]);
  return site;
}

std::vector<std::string> hosts_out_of_service(const Site& site) {
  constexpr std::array out_states{"DOWN", "DRAIN", "DRAINED", "DRAINING", "FAIL", "FAILING"};
  std::vector<std::string> hosts;
  for (const SlurmRecord& node : site.nodes) {
    std::string state(node["State"]);
    std::ranges::replace(state, '*', '+');
    if (std::ranges::find_first_of(out_states, split(state, '+'), same_but_for_case) != out_states.end()) {
      hosts.emplace_back(node["NodeName"]);
    }
  }
  return hosts;
}

}  // namespace farm::experiments::traces
