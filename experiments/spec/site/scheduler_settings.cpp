#include "experiments/spec/site/scheduler_settings.hpp"

#include <fmt/format.h>

#include <variant>

#include "experiments/text/quantities.hpp"

namespace farm::experiments {
namespace {

using policies::Option;
using traces::SlurmRecord;

/// Scheduler parameters that decide how the controller spends its time, or what it accepts, and not who starts when.
constexpr std::string_view harmless_parameters =
    "bf_yield_interval bf_yield_sleep bf_yield_rpc_cnt max_rpc_cnt sched_min_interval max_script_size "
    "max_submit_line_size max_array_tasks max_depend_depth kill_invalid_depend nohold_on_prolog_fail "
    "salloc_wait_nodes sbatch_wait_nodes build_queue_timeout enable_user_top no_env_cache";

/// The text of an option in farm's spelling; empty if farm cannot take the value. A bare time is in `unit`.
std::string option_from(const SlurmRecord& record, const Option& option, SimTime unit) {
  const std::string_view text = record[option.name];
  if (std::holds_alternative<bool>(option.preset)) return text.empty() || record.is_yes(option.name) ? "true" : "false";
  if (std::holds_alternative<std::string>(option.preset)) {
    const auto is_meant = [&](std::string_view word) { return same_but_for_case(word, text); };
    const auto word = std::ranges::find_if(option.words, is_meant);
    return std::string(option.words.empty() ? text : word != option.words.end() ? *word : std::string_view());
  }
  if (text.starts_with('-')) return {};
  const bool is_span = std::holds_alternative<SimTime>(option.preset);
  if (const auto bare = parse_number(text)) {
    return is_span ? duration_text(from_seconds(*bare * to_seconds(unit))) : std::string(text);
  }
  const SimTime span = record.span(option.name).value_or(SimTime{});
  return is_span ? duration_text(span) : fmt::to_string(std::chrono::ceil<std::chrono::minutes>(span).count());
}

/// The lists of options in the configuration as one, with Slurm's defaults where they are not farm's.
SlurmRecord scheduler_parameters(const SlurmRecord& config) {
  std::string all = fmt::format("batch_sched_delay=3,timer_phase=random,{}", config["SchedulerParameters"]);
  for (const std::string& option : config.list("PreemptParameters")) {
    all += (option == "youngest_first" ? ",preempt_" : ",") + option;
  }
  for (const std::string& option : config.list("AuthInfo")) {
    if (option.starts_with("cred_expire=")) all += "," + option;
  }
  return traces::parse_slurm_options(all, config);
}

void note_unmodelled_config(const SlurmRecord& config, Unmodelled& unmodelled) {
  note_fields(config, "",
              "CompleteWait JobSubmitPlugins Licenses OverTimeLimit PrioritySiteFactorPlugin PriorityUsageResetPeriod "
              "SuspendTime TopologyPlugin",
              unmodelled);
  note_flags(config, "", "PriorityFlags", "MAX_TRES SMALL_RELATIVE_TO_TIME FAIR_TREE", unmodelled);
  note_flags(config, "", "PreemptMode", "OFF REQUEUE", unmodelled);
  note_flags(config, "", "SelectType", "select/cons_tres select/cons_res", unmodelled);
  note_flags(config, "", "SelectTypeParameters",
             "CR_CPU CR_CPU_Memory CR_Core CR_Core_Memory CR_Memory CR_ONE_TASK_PER_CORE CR_CORE_DEFAULT_DIST_BLOCK",
             unmodelled);
}

}  // namespace

Value scheduler_settings(const SlurmRecord& config, const policies::Part& slurm, Unmodelled& unmodelled) {
  const SlurmRecord parameters = scheduler_parameters(config);
  SettingMap map("policy.slurm", config);
  for (const Option& option : slurm.options) {
    if (option.lists_options) continue;
    const bool is_parameter = parameters.find(option.name) != nullptr;
    if (!is_parameter && (config[option.name].empty() || config[option.name] == "-1")) continue;
    const SlurmRecord& record = is_parameter ? parameters : config;
    const std::string text = option_from(record, option, std::chrono::seconds{is_parameter ? 1 : 60});
    if (text.empty()) unmodelled.insert(fmt::format("{}={}", option.name, record[option.name]));
    map.set(std::string(option.name), text);
  }
  for (const auto& field : parameters.fields) {
    const auto is_meant = [&](const Option& option) { return same_but_for_case(option.name, field.first); };
    if (std::ranges::none_of(slurm.options, is_meant) && !is_among(field.first, harmless_parameters)) {
      unmodelled.insert(field.first);
    }
  }
  note_unmodelled_config(config, unmodelled);
  Value options = map.value();
  // An interval of -1 turns the backfill loop off.
  if (unmodelled.erase("bf_interval=-1") > 0) return options.with("SchedulerType", options.as_text("sched/builtin"));
  return options;
}

}  // namespace farm::experiments
