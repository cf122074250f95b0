#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/statistics/readable.hpp"
#include "analysis/text/text_table.hpp"
#include "experiments/text/dates.hpp"
#include "experiments/traces/describe/profile.hpp"

namespace farm::experiments::traces {
namespace {

using analysis::readable;

std::string count_text(std::int64_t count) {
  return count < 100 ? fmt::to_string(count) : readable(static_cast<double>(count));
}

std::string labelled(std::string_view label, const std::string& text) { return fmt::format("{:16}{}\n", label, text); }

std::string percentile_name(int percent) { return percent == 100 ? "max" : fmt::format("p{}", percent); }

std::string share_bar(double share) {
  constexpr int width = 20;
  constexpr auto eighths = std::to_array({"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"});
  if (!(share >= 0)) return "";
  const auto length = static_cast<int>(std::ceil(share * width * 8 - 1e-9));
  std::string bar;
  for (int block = 0; block < length / 8; ++block) bar += "█";
  return fmt::format("{:5.1f}% {}{}{:{}}", 100 * share, bar, eighths[length % 8], "", width - (length + 7) / 8);
}

std::string histogram_text(std::string_view title, const std::vector<Bin>& bins, const Profile& profile) {
  std::string text = fmt::format("\n{:16}{:28}{}", title, "  jobs", profile.gpu_hours > 0 ? "  GPU-hours" : "");
  for (const Bin& bin : bins) {
    if (bin.jobs == 0) continue;
    text.erase(text.find_last_not_of(' ') + 1);
    text += fmt::format("\n  {:14}{} {}", bin.label,
                        share_bar(static_cast<double>(bin.jobs) / static_cast<double>(profile.gpu_jobs)),
                        share_bar(bin.gpu_hours / profile.gpu_hours));
  }
  return text.erase(text.find_last_not_of(' ') + 1) + '\n';
}

std::string spread_text(std::string_view label, const Spread& spread) {
  if (spread.count == 0) return "";
  std::string text = "mean " + readable(spread.mean, "s");
  for (std::size_t place = 0; place < Spread::percents.size(); ++place) {
    text += fmt::format(", {} {}", percentile_name(Spread::percents[place]), readable(spread.percentiles[place], "s"));
  }
  return labelled(label, text);
}

std::string daily_cycle_text(const Trace& trace, const std::vector<double>& cycle) {
  constexpr auto levels = std::to_array({"▁▁", "▂▂", "▃▃", "▄▄", "▅▅", "▆▆", "▇▇", "██"});
  if (cycle.empty()) return "";
  const auto [low, high] = std::ranges::minmax(cycle);
  std::string line;
  for (const double rate : cycle) line += levels[std::lround(7 * rate / high)];
  return labelled("Daily cycle", fmt::format("{}  {:.2f} to {:.2f} times the mean", line, low, high)) +
         labelled("", fmt::format("{:<12}{:<12}{:<12}{:<14}{}", 0, 6, 12, 18,
                                  trace.origin ? "o'clock" : "hours after time 0"));
}

std::string counts_text(const Profile& profile) {
  std::string text = labelled("Rows", count_text(profile.rows)) + labelled("  GPU jobs", count_text(profile.gpu_jobs));
  if (profile.npu_jobs > 0) text += labelled("  NPU jobs", count_text(profile.npu_jobs) + " (left out below)");
  if (profile.cpu_jobs > 0)
    text += labelled("  without GPUs", count_text(profile.cpu_jobs) + " (see workload.cpu_jobs)");
  for (const auto& [reason, count] : profile.skipped) text += labelled("  skipped", count_text(count) + " " + reason);
  return text;
}

std::string demand_text(const Trace& trace, const Profile& profile) {
  std::string text = labelled("GPU-hours", readable(profile.gpu_hours));
  if (profile.days > 0) {
    text += labelled("Arrivals", fmt::format("{} an hour over {}{}",
                                             readable(static_cast<double>(profile.gpu_jobs) / profile.days / 24),
                                             readable(profile.days * 86400, "s"),
                                             trace.origin ? "; time 0 is " + date_text(*trace.origin) : ""));
    text += labelled("Mean demand", readable(profile.mean_demand) + " GPUs");
  }
  return text;
}

std::string rejections_text(const Trace& trace, const LoadOnCluster& on) {
  std::string text;
  for (const auto& [why, jobs] : on.rejections) {
    text += analysis::wrapped(fmt::format("- Jobs that ask for {} could never run, since {}: {}, such as job {} ({})",
                                          why.asked, why.lack, count_text(jobs.count), trace.id_of(jobs.first.row),
                                          size_text(trace.requests[jobs.first.shape])));
  }
  return text;
}

nlohmann::ordered_json spread_json(const Spread& spread) {
  nlohmann::ordered_json json{{"jobs", spread.count}, {"mean", spread.mean}};
  for (std::size_t place = 0; place < Spread::percents.size(); ++place) {
    json[percentile_name(Spread::percents[place])] = spread.percentiles[place];
  }
  return json;
}

nlohmann::ordered_json bins_json(const std::vector<Bin>& bins) {
  auto json = nlohmann::ordered_json::object();
  for (const Bin& bin : bins) json[bin.label] = {{"jobs", bin.jobs}, {"gpu_hours", bin.gpu_hours}};
  return json;
}

}  // namespace

std::string profile_text(const Trace& trace, const Profile& profile) {
  std::string text = labelled("Format", trace.format + (trace.has_times ? "" : ", without times: for mode fill")) +
                     counts_text(profile);
  if (trace.has_times) text += demand_text(trace, profile);
  if (const auto& on = profile.on_cluster) {
    text += labelled("Offered load",
                     fmt::format("{} on {} GPUs; {} could never run there", readable(on->load),
                                 count_text(std::llround(on->gpus)), analysis::counted(on->jobs_rejected, "job")));
  }
  text += spread_text("Run time", profile.run_time) + spread_text("Recorded wait", profile.recorded_wait);
  if (profile.jobs_with_estimate + profile.jobs_over_limit > 0) {
    text +=
        labelled("Estimates", fmt::format("{} jobs have one; {} run past their limit",
                                          count_text(profile.jobs_with_estimate), count_text(profile.jobs_over_limit)));
  }
  if (profile.days > 0) {
    text += labelled("Burstiness", fmt::format("gap variation {}, hourly variance over mean {} (both 1 if Poisson)",
                                               readable(profile.gap_variation), readable(profile.hourly_dispersion)));
  }
  text += daily_cycle_text(trace, profile.daily_cycle);
  if (profile.gpu_jobs > 0) text += histogram_text("GPUs", profile.sizes, profile);
  if (profile.run_time.count > 0) text += histogram_text("Run time", profile.run_times, profile);
  const std::string rejections = profile.on_cluster ? rejections_text(trace, *profile.on_cluster) : "";
  if (!trace.notes.empty() || trace.counts_steps || !rejections.empty()) text += '\n' + rejections;
  if (trace.counts_steps) {
    text += analysis::wrapped(
        "- its jobs count steps, shown here as 1 ms each; a run takes their speeds from hardware.speeds");
  }
  for (const std::string& note : trace.notes) text += analysis::wrapped("- " + note);
  return text;
}

std::string profile_json(const Trace& trace, const Profile& profile) {
  nlohmann::ordered_json json{{"format", trace.format},
                              {"has_times", trace.has_times},
                              {"rows", profile.rows},
                              {"gpu_jobs", profile.gpu_jobs},
                              {"npu_jobs", profile.npu_jobs},
                              {"cpu_jobs", profile.cpu_jobs},
                              {"skipped", profile.skipped},
                              {"gpu_hours", profile.gpu_hours},
                              {"lost_gpu_hours", trace.lost_gpu_hours},
                              {"pending_jobs", trace.pending.size()},
                              {"gpus_mean", profile.gpus_mean},
                              {"days", profile.days},
                              {"mean_demand", profile.mean_demand},
                              {"jobs_with_estimate", profile.jobs_with_estimate},
                              {"jobs_over_limit", profile.jobs_over_limit},
                              {"run_time", spread_json(profile.run_time)},
                              {"recorded_wait", spread_json(profile.recorded_wait)},
                              {"gap_variation", profile.gap_variation},
                              {"hourly_dispersion", profile.hourly_dispersion},
                              {"daily_cycle", profile.daily_cycle},
                              {"sizes", bins_json(profile.sizes)},
                              {"run_times", bins_json(profile.run_times)},
                              {"notes", trace.notes}};
  if (const auto& on = profile.on_cluster) {
    json["cluster_gpus"] = on->gpus;
    json["offered_load"] = on->load;
    json["jobs_rejected"] = on->jobs_rejected;
    json["rejections"] = nlohmann::ordered_json::array();
    for (const auto& [why, jobs] : on->rejections) {
      json["rejections"].push_back(
          {{"ask_for", why.asked}, {"since", why.lack}, {"jobs", jobs.count}, {"first", trace.id_of(jobs.first.row)}});
    }
  }
  return json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n';
}

}  // namespace farm::experiments::traces
