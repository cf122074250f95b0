#include <fmt/format.h>

#include <chrono>
#include <optional>
#include <string>

#include "engine/model/errors.hpp"
#include "experiments/spec/keys/common/section.hpp"
#include "experiments/text/strings.hpp"

namespace farm::experiments {
namespace {

constexpr SimTime usual_mig_change = std::chrono::seconds{10};

/// As its model says. Failing that, the A30's 24 GB are the least of any GPU with MIG, and no GPU with 7 slices has
/// under 40 GB.
int compute_slices_of(const NodeType& type, const DeviceModels& models) {
  constexpr MiB gibibyte = 1024;
  if (const DeviceModel* model = models.find(type.model); model != nullptr && model->mig_slices) {
    return *model->mig_slices;
  }
  if (type.accelerator == Accelerator::npu || type.gpu_memory < 20 * gibibyte) return 0;
  return type.gpu_memory <= 25 * gibibyte ? 4 : mig_compute_slices;
}

std::optional<Mig> read_mig(const Value& map, const NodeType& type, const DeviceModels& models) {
  const Value& layout = map["mig"];
  if (!layout || layout.text() == "none") return std::nullopt;
  const int slices = compute_slices_of(type, models);
  if (slices == 0) {
    const std::string device = !type.model.empty()                    ? "model " + in_quotes(type.model)
                               : type.accelerator == Accelerator::npu ? "an NPU"
                                                                      : fmt::format("a GPU of {} MiB", type.gpu_memory);
    layout.refuse(fmt::format("{} is set, but {} has no MIG", layout.key(), device),
                  "leave it out, or give the group a model with mig_slices under hardware.models");
  }
  if (type.gpu_memory == unlimited) {
    layout.refuse("MIG splits a GPU's memory, which this group does not state",
                  "give it one, such as gpu_memory: 80GiB");
  }
  if (layout.text() == "on-demand") {
    return Mig{.change_time = map["mig_change"] ? map["mig_change"].duration() : usual_mig_change,
               .compute_slices = slices};
  }
  try {
    return Mig{.fixed = parse_mig_layout(layout.text(), type.gpu_memory, slices), .compute_slices = slices};
  } catch (const InputError& error) {
    layout.refuse(error.what(), error.detail().advice);
  }
}

void bind_mig(const Value& spec, Inputs& /*inputs*/, ScenarioSettings& settings) {
  auto group = settings.nodes.begin();
  for (const Entry& written : spec["cluster"]["nodes"].entries()) {
    NodeType& type = group++->type;
    type.mig = read_mig(written.value, type, settings.hardware.models);
  }
}

}  // namespace

Section mig_section() {
  return {
      .keys = {{.name = "cluster.nodes.*.mig",
                .type = text_type(),
                .meaning = "How each GPU is partitioned: none, on-demand, or fixed instances such as 3g.40gb+4x1g.10gb",
                .preset = "none",
                .is_filled = false},
               {.name = "cluster.nodes.*.mig_change",
                .type = duration_type(),
                .meaning = "With mig: on-demand, how long a job waits when its GPU's layout must change",
                .preset = amount_text(Form::duration, to_seconds(usual_mig_change)),
                .is_filled = false}},
      .bind = bind_mig};
}

}  // namespace farm::experiments
