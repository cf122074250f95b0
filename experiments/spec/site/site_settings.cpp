#include "experiments/spec/site/site_settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <filesystem>
#include <map>

#include "experiments/spec/site/scheduler_settings.hpp"
#include "experiments/text/quantities.hpp"

namespace farm::experiments {
namespace {

using traces::SlurmRecord;

/// From a key of the spec to Slurm's field.
using FieldKeys = std::initializer_list<std::pair<const char*, const char*>>;

class SiteTranslator {
 public:
  explicit SiteTranslator(const traces::Site& site)
      : site_(site),
        enforces_limits_(site.config.fields.empty() ||
                         has_flag(site.config, "AccountingStorageEnforce", "limits safe all 2")) {
    for (const SlurmRecord& qos : site.qos) qos_names_.emplace(qos["Name"]);
    for (const SlurmRecord& partition : site.partitions) {
      if (partition.is_yes("Default")) default_partition_ = &partition;
    }
  }

  /// A map with an entry for each record that `translate` gives one for.
  template <class Translate>
  Value section(const std::string& key, const std::vector<SlurmRecord>& records, std::string_view name_field,
                Translate translate) {
    std::vector<Entry> entries;
    for (const SlurmRecord& record : records) {
      const std::string* name = record.find(name_field);
      if (name == nullptr) record.refuse(name_field, "is missing", "give the command's own output, with its header");
      SettingMap map(fmt::format("{}.{}", key, *name), record);
      if ((this->*translate)(record, map)) entries.push_back({*name, map.value()});
    }
    return entries.empty() ? Value() : SettingMap(key, records.front()).value().as_map(std::move(entries));
  }

  bool partition(const SlurmRecord& record, SettingMap& map) {
    for (const auto& [key, field] : FieldKeys{{"tier", "PriorityTier"}, {"job_factor", "PriorityJobFactor"}}) {
      map.set(key, record[record[field].empty() ? "Priority" : field]);  // The old name sets both.
    }
    if (&record == default_partition_) map.set("default", "true");
    set_span(record, "max_time", "MaxTime", map);
    set_counts(record, {{"max_nodes", "MaxNodes"}}, map);
    if (qos_names_.contains(record["QoS"])) {
      map.set("qos", record["QoS"]);
    } else {
      note_fields(record, "partition ", "QoS", unmodelled);
    }
    const bool goes_by_partition = same_but_for_case(site_.config["PreemptType"], "preempt/partition_prio");
    const SlurmRecord& with_mode = record["PreemptMode"].empty() ? site_.config : record;
    if (goes_by_partition && has_flag(with_mode, "PreemptMode", "OFF")) map.set("preemptible", "false");
    map.set("billing_weights", record["TRESBillingWeights"]);
    note_fields(record, "partition ", "ExclusiveUser GraceTime LLN MaxCPUsPerNode OverTimeLimit ReqResv", unmodelled);
    note_fields(record, "partition ", "AllowAccounts AllowGroups AllowQos DenyAccounts DenyQos", unmodelled);
    note_flags(record, "partition ", "OverSubscribe", "NO", unmodelled);
    note_flags(record, "partition ", "PreemptMode", "OFF REQUEUE", unmodelled);
    note_flags(record, "partition ", "State", "UP", unmodelled);
    return true;
  }

  bool reservation(const SlurmRecord& record, SettingMap& map) {
    note_flags(record, "reservation ", "Flags",
               "SPEC_NODES ALL_NODES PART_NODES MAINT IGNORE_JOBS OVERLAP STATIC HOURLY DAILY WEEKLY", unmodelled);
    note_fields(record, "reservation ", "Licenses", unmodelled);
    if (record.find("CoreIDs") != nullptr) unmodelled.insert("reservations of single cores");
    const auto start = record.moment("StartTime");
    const auto end = record.moment("EndTime");
    if (record["Nodes"].empty() || !start || end <= start || record.find("CoreIDs") != nullptr ||
        has_flag(record, "Flags", "TIME_FLOAT")) {
      return false;
    }
    map.set("start", record["StartTime"]);
    map.set("duration", duration_text(*end - *start));
    for (const auto& [every, flag] : FieldKeys{{"1h", "HOURLY"}, {"1d", "DAILY"}, {"7d", "WEEKLY"}}) {
      if (has_flag(record, "Flags", flag)) map.set("every", every);
    }
    map.set_list("nodes", {std::string(record["Nodes"])});
    return true;
  }

  bool qos(const SlurmRecord& record, SettingMap& map) {
    map.set("priority", record["Priority"]);
    map.set("usage_factor", record["UsageFactor"]);
    if (!record["Preempt"].empty() || same_but_for_case(site_.config["PreemptType"], "preempt/qos")) {
      map.set_list("preempts", record.list("Preempt"));
    }
    if (has_flag(record, "Flags", "OverPartQOS")) map.set("overrides_partition", "true");
    note_flags(record, "QOS ", "Flags", "OverPartQOS DenyOnLimit", unmodelled);
    note_flags(record, "QOS ", "PreemptMode", "cluster off requeue", unmodelled);
    note_fields(record, "QOS ", "GraceTime PreemptExemptTime UsageThres", unmodelled);
    if (!enforces_limits_) return true;
    set_limits(record, "QOS ", map);
    set_counts(record, {{"max_jobs_per_user", "MaxJobsPU"}, {"max_jobs_per_account", "MaxJobsPA"}}, map);
    set_tres(record, {{"max_tres_per_user", "MaxTRESPU"}, {"max_tres_per_account", "MaxTRESPA"}}, map);
    return true;
  }

  /// Accounts with their users. Slurm's root is the top of farm's tree, and has no entry.
  Value projects() {
    std::map<std::string_view, std::map<std::string_view, const SlurmRecord*>> by_account;
    for (const SlurmRecord& record : site_.associations) {
      if (record["Account"].empty()) record.refuse("Account", "is missing", "give sacctmgr's output, with its header");
      const bool is_new = by_account[record["Account"]].emplace(record["User"], &record).second;
      if (!is_new) unmodelled.insert("associations by partition");
    }
    std::vector<Entry> entries;
    for (const auto& [account, members] : by_account) {
      const auto& [first_user, first] = *members.begin();
      if (account == "root") {
        if (enforces_limits_) note_fields(*first, "root's ", "GrpJobs GrpTRES", unmodelled);
        continue;
      }
      SettingMap map(fmt::format("projects.{}", account), *first);
      const std::string_view parent = (*first)["ParentName"];
      if (first_user.empty()) association(*first, map);
      if (first_user.empty() && parent != "root" && by_account.contains(parent)) map.set("parent", parent);
      std::vector<Entry> users;
      for (const auto& [user, record] : members) {
        if (user.empty()) continue;
        SettingMap own(fmt::format("projects.{}.users.{}", account, user), *record);
        association(*record, own);
        users.push_back({std::string(user), own.value()});
      }
      if (!users.empty()) map.set("users", map.value().as_map(std::move(users)));
      entries.push_back({std::string(account), map.value()});
    }
    return entries.empty() ? Value() : entries.front().value.as_map(entries);
  }

  Unmodelled unmodelled;

 private:
  void association(const SlurmRecord& record, SettingMap& map) {
    if (record["Share"] == "parent") {
      map.set("share_from_parent", "true");
    } else if (const auto share = record.number("Share")) {
      map.set("share", fmt::to_string(std::max(*share, 1e-6)));
    }
    map.set("priority", record["Priority"]);
    if (!enforces_limits_) return;
    set_limits(record, "association ", map);
    set_counts(record, {{"max_jobs", "MaxJobs"}}, map);
  }

  /// Those that QOS and associations have in common.
  void set_limits(const SlurmRecord& record, std::string_view owner, SettingMap& map) {
    set_tres(record, {{"grp_tres", "GrpTRES"}, {"max_tres", "MaxTRES"}}, map);
    set_counts(record, {{"grp_jobs", "GrpJobs"}}, map);
    set_span(record, "max_wall", "MaxWall", map);
    note_fields(record, owner, "GrpTRESMins GrpTRESRunMins GrpWall MaxTRESMins MaxTRESPerNode", unmodelled);
  }

  static void set_span(const SlurmRecord& record, const char* key, const char* field, SettingMap& map) {
    if (const auto span = record.span(field); span > SimTime{}) map.set(key, duration_text(*span));
  }

  /// A limit of 0 closes an account or a QOS, so it came after any job of theirs that ran.
  void set_counts(const SlurmRecord& record, FieldKeys keys, SettingMap& map) {
    for (const auto& [key, field] : keys) {
      const auto count = record.number(field);
      if (count > 0) map.set(key, record[field]);
      if (count == 0) unmodelled.insert(fmt::format("{}=0", field));
    }
  }

  void set_tres(const SlurmRecord& record, FieldKeys keys, SettingMap& map) {
    for (const auto& [key, field] : keys) {
      std::vector<std::string> kept;
      for (const std::string& limit : record.list(field)) {
        const std::string name = limit.substr(0, limit.find('='));
        if (is_among(name.substr(0, name.find(':')), "cpu mem node billing gres/gpu")) {
          kept.push_back(limit);
        } else {
          unmodelled.insert("limits on " + name);
        }
      }
      map.set(key, fmt::format("{}", fmt::join(kept, ",")));
    }
  }

  const traces::Site& site_;
  bool enforces_limits_;
  const SlurmRecord* default_partition_ = nullptr;  ///< The last that claims to be.
  std::set<std::string, std::less<>> qos_names_;
};

Value site_workload(const traces::Site& site, const Value& folder, const Value& jobs) {
  Value workload = folder.as_map({{"cpu_jobs", folder.as_text("measure")}});
  if (site.job_file.empty()) return workload;
  workload = workload.with("trace", jobs).with("as_submitted", folder.as_text("true"));
  const bool ignores_memory = has_flag(site.config, "SelectTypeParameters", "CR_CPU CR_Core CR_Socket");
  return ignores_memory ? workload.with("columns", folder.as_map({{"memory", folder.as_text("=")}})) : workload;
}

}  // namespace

SiteSettings site_settings(const traces::Site& site, const Value& folder, const policies::Part& slurm) {
  const auto path_of = [&](const std::string& name) {
    return folder.as_text((std::filesystem::path(folder.text()) / name).string());
  };
  SiteTranslator translator(site);
  SiteSettings settings{.slurm_options = scheduler_settings(site.config, slurm, translator.unmodelled)};
  Value cluster = folder.as_map({{"shuffle", folder.as_text("false")}});
  if (!site.node_file.empty()) cluster = cluster.with("file", path_of(site.node_file));
  settings.sections =
      folder.as_map({{"cluster", cluster}, {"workload", site_workload(site, folder, path_of(site.job_file))}})
          .with("partitions",
                translator.section("partitions", site.partitions, "PartitionName", &SiteTranslator::partition))
          .with("reservations",
                translator.section("reservations", site.reservations, "ReservationName", &SiteTranslator::reservation))
          .with("qos", translator.section("qos", site.qos, "Name", &SiteTranslator::qos))
          .with("projects", translator.projects());
  if (site.config.fields.empty()) {
    settings.notes.emplace_back("the site has neither scontrol-config.txt nor slurm.conf, so Slurm's defaults apply");
  }
  if (!translator.unmodelled.empty()) {
    settings.notes.push_back(
        fmt::format("these settings of the site are not modelled: {}", fmt::join(translator.unmodelled, ", ")));
  }
  return settings;
}

}  // namespace farm::experiments
