#include "experiments/spec/keys/common/section.hpp"

namespace farm::experiments {

/// Only `farm tune` reads this section. It checks `keys` and `limits`, whose types depend on what they name.
Section tune_section() {
  const Type keys{.form = Form::any, .title = "dotted keys, each with {from, to} or a list"};
  Type limits = names_type({.form = Form::any});
  limits.title = "metrics, each with a bound such as 1.2x or 2h; per_user and per_project hold more of them";
  const Type type = record_type({
      {"metric", text_type(), "The metric to improve", "", "the study's main metric"},
      {"keys", keys, "The keys that the search may change"},
      {"limits", limits, "Bounds on other metrics. 1.2x means 1.2 times the value under the spec as it stands"},
      {"budget", integer_type("runs", {.least = 20, .most = 1e6}),
       "The most runs that the search makes. The runs for the verdict come on top", "2000"},
  });
  return {.keys = {{.name = "tune", .type = type, .meaning = "What farm tune searches for", .in_scenario = false}}};
}

}  // namespace farm::experiments
