#include <fmt/format.h>

#include <algorithm>

#include "engine/model/errors.hpp"
#include "experiments/cli/arguments/command.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/text/suggest.hpp"
#include "experiments/traces/fetch/fetch.hpp"

namespace farm::experiments {
namespace {

const traces::PublicTrace& public_trace_named(const std::string& name) {
  std::vector<std::string> names;
  for (const traces::PublicTrace& trace : traces::public_traces()) {
    if (trace.name == name || trace.folder == name) return trace;
    names.emplace_back(trace.name);
  }
  throw InputError(fmt::format("there is no public trace {}", in_quotes(name)), {.advice = suggest(name, names)});
}

int fetch_trace(const Arguments& arguments, const policies::Registry& /*registry*/) {
  const auto name = arguments.text("NAME");
  if (!name) {
    for (const traces::PublicTrace& trace : traces::public_traces()) fmt::print("{:15}{}\n", trace.name, trace.about);
    return 0;
  }
  const traces::PublicTrace& trace = public_trace_named(*name);
  const auto store = traces::trace_store();
  if (!store) {
    throw InputError("FARM_TRACES is not set",
                     {.advice = "name a folder for traces, as in: export FARM_TRACES=~/traces"});
  }
  traces::fetch(trace, *store / trace.folder, arguments.text("from").value_or(""),
                [](const std::string& line) { fmt::print(stderr, "{}\n", line); });
  fmt::print("{}\nIn a spec: {}/FILE\nLicence: {}\nCite: {}\n", trace.about, trace.folder, trace.licence,
             trace.citation);
  return 0;
}

}  // namespace

Command fetch_command() {
  return {.name = "fetch",
          .summary = "Download a public trace into $FARM_TRACES, or list them",
          .operands = {{.name = "NAME", .required = false}},
          .options = {{"from", "URL", "download from this folder of a mirror instead of the publisher"}},
          .run = fetch_trace,
          .details =
              "Without NAME, it lists the traces. Files that are already there are kept.\n\n"
              "Example:\n  export FARM_TRACES=~/traces\n  farm fetch itp"};
}

}  // namespace farm::experiments
