#pragma once

#include <optional>
#include <string>

#include "analysis/report/schedule.hpp"
#include "analysis/text/sheet.hpp"

// What `farm explain` prints.
namespace farm::analysis {

/// Where the waiting time of the measured jobs went. Programs get a row for each cause.
std::string explain_run(const Schedule& schedule, Format format);

/// One job's story. Programs get a row for each span of a wait and each attempt on the devices; people get a long story
/// cut short.
std::string explain_job(const Schedule& schedule, int job, Format format);

/// A sentence for each cause of rejection, in the whole run or of `only` that job.
std::string explain_rejections(const Schedule& schedule, std::optional<int> only);

}  // namespace farm::analysis
