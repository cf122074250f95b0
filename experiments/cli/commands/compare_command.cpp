#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>

#include "analysis/groups/group_text.hpp"
#include "analysis/report/study_results.hpp"
#include "analysis/text/comparison_formats.hpp"
#include "engine/model/errors.hpp"
#include "engine/model/run_output.hpp"
#include "engine/run/meters.hpp"
#include "experiments/cli/arguments/command.hpp"
#include "experiments/cli/arguments/format_option.hpp"
#include "experiments/cli/arguments/sweep_arguments.hpp"
#include "experiments/replay/compare_groups.hpp"
#include "experiments/replay/stored_study.hpp"
#include "experiments/text/quantities.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/text/suggest.hpp"

namespace farm::experiments {
namespace {

/// Swept durations are stored in seconds, and percentages as shares.
analysis::TypedValue typed_value(std::string_view text) {
  analysis::TypedValue value{std::string(trimmed(text)), parse_number(text)};
  if (const auto duration = parse_duration(text); duration && !value.number) value.number = to_seconds(*duration);
  if (text.ends_with('%')) {
    if (const auto percent = parse_number(text.substr(0, text.size() - 1))) value.number = *percent / 100;
  }
  return value;
}

analysis::Condition condition_from(std::string_view text) {
  if (text.find('=') == std::string_view::npos) {
    throw InputError(fmt::format("--where is \"{}\"", text), {.advice = "write KEY=VALUE, such as load=0.9"});
  }
  const std::string key(trimmed(take_until(text, '=')));
  return {key, typed_value(text)};
}

/// No margin is 100% or more, so a bare number from 1 on is a percentage too.
double margin_from(const std::string& text) {
  const bool has_percent = text.ends_with('%');
  const std::optional<double> number = parse_number(text.substr(0, text.size() - (has_percent ? 1 : 0)));
  if (!number || *number < 0 || *number >= 100) {
    throw InputError(fmt::format("--margin is \"{}\"", text),
                     {.advice = "write a share below 100%, such as 5% or 0.05"});
  }
  return has_percent || *number >= 1 ? *number / 100 : *number;
}

analysis::Question question_from(const Arguments& arguments) {
  analysis::Question question{.along = arguments.text("along").value_or("")};
  for (const std::string& list : arguments.texts("metric")) {
    for (std::string& metric : split(list, ',')) question.metrics.push_back(std::move(metric));
  }
  if (const auto baseline = arguments.text("baseline")) question.baseline = typed_value(*baseline);
  for (const std::string& condition : arguments.texts("where")) question.where.push_back(condition_from(condition));
  if (const auto margin = arguments.text("margin")) question.margin = margin_from(*margin);
  return question;
}

InputError refusal_of(const analysis::UnknownName& unknown, const std::string& path) {
  // The nearest spelling of a number means nothing.
  const bool lists_all = parse_number(unknown.name) && !unknown.known.empty();
  return InputError(unknown.what(),
                    {.place = path,
                     .advice = lists_all ? fmt::format("choose from: {}", fmt::join(unknown.known, ", "))
                                         : suggest(unknown.name, unknown.known)});
}

/// A metric that farm knows is no misspelling, unless the file has longer names that the user may have cut short.
InputError refusal_of_metric(const analysis::UnknownMetric& unknown, const std::string& path) {
  const auto is_named = [&](const Quantity* metric) { return metric->name == unknown.name; };
  const auto extends_name = [&](const std::string& known) { return known.starts_with(unknown.name + "_"); };
  if (std::ranges::none_of(known_metrics(), is_named) || std::ranges::any_of(unknown.known, extends_name)) {
    return refusal_of(unknown, path);
  }
  return InputError(unknown.name + " was not measured in these runs",
                    {.place = path, .advice = "it needs a setting or a policy that their spec does not have"});
}

std::optional<Grouping> grouping_from(const Arguments& arguments) {
  if (!arguments.has("by")) return std::nullopt;
  if (arguments.text("by") == "account") return Grouping::project;
  if (arguments.text("by") == "partition") return Grouping::pool;
  const std::vector<std::string> names(grouping_names.begin(), grouping_names.end());
  return static_cast<Grouping>(std::ranges::find(names, arguments.choice("by", names)) - names.begin());
}

std::string text_by_group(StoredStudy& study, const std::vector<analysis::Comparison>& comparisons, Grouping by,
                          analysis::Format format) {
  std::vector<analysis::GroupComparison> grouped;
  for (const analysis::Comparison& comparison : comparisons) {
    if (!is_group_metric(comparison.metric.name)) {
      throw InputError(fmt::format("--by cannot split {} among groups of jobs", comparison.metric.name),
                       {.advice = "choose a wait, a completion time or the slowdown, such as --metric wait_p95"});
    }
    grouped.push_back(compare_groups(comparison, by, study.replayer()));
  }
  return to_text(study.cells(), grouped, all_findings(comparisons), format);
}

int compare_runs(const Arguments& arguments, const policies::Registry& registry) {
  const analysis::Format format = format_from(arguments);
  analysis::Question question = question_from(arguments);
  const std::optional<Grouping> by = grouping_from(arguments);
  const std::string path = *arguments.text("FILE");
  StoredStudy study(path, registry, arguments.text("spec-folder"));
  const analysis::Cells& cells = study.cells();
  question.run_command = extending_command(study.file().provenance().command, path);
  try {
    if (question.along.empty()) question.along = key_worth_comparing(cells);
    if (by && question.metrics.empty() && cells.has_values("wait_mean") && !is_group_metric(cells.main_metric())) {
      question.metrics = {"wait_mean"};
    }
    study.prepare_for(question);
    const std::vector<analysis::Comparison> comparisons = analysis::compare(cells, question);
    fmt::print("{}", by ? text_by_group(study, comparisons, *by, format) : to_text(cells, comparisons, format));
    if (format == analysis::Format::csv) fmt::print(stderr, "{}", to_terminal(all_findings(comparisons)));
  } catch (const analysis::UnknownMetric& unknown) {
    throw refusal_of_metric(unknown, path);
  } catch (const analysis::UnknownName& unknown) {
    throw refusal_of(unknown, path);
  } catch (const analysis::BadInput& fault) {
    throw InputError(fault.what(), {.place = path});
  }
  return 0;
}

}  // namespace

Command compare_command() {
  return {
      .name = "compare",
      .summary = "Say which policy is better, by how much, and with what confidence",
      .operands = {{"FILE"}},
      .options = {{"metric", "M", "the metric to compare (default: the study's main metric, such as wait_mean)", true},
                  {"along", "KEY", "what to compare: policy (the default, if it is swept), variant, or any swept key"},
                  {"baseline", "VALUE", "the value to compare against (default: the first listed)"},
                  {"where", "KEY=VALUE",
                   "keep only the results with this value of a swept key; several values of one key are all kept",
                   true},
                  {"margin", "P",
                   "call two sides equivalent if they differ by less than this, such as 5% (default: 0.1% for energy "
                   "and mean power, 0.5% for goodput, otherwise 2%)"},
                  {"by", "GROUP",
                   "show who wins and who loses, by user, project (or account), pool (or partition) or qos"},
                  replay_folder_option,
                  format_option},
      .run = compare_runs,
      .details =
          "Examples:\n"
          "  farm compare results/sweep.h5 --metric wait_p95 --baseline easy --where load=0.9\n"
          "  farm compare results/sweep.h5 --by user\n"
          "  farm compare results/sweep.h5 --along variant --format latex"};
}

}  // namespace farm::experiments
