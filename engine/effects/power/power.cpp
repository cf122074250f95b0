#include "engine/effects/power/power.hpp"

#include "engine/workload/distributions/sampler.hpp"

namespace farm {

Power::Power(const RunState& state, const PowerSettings& settings, const DeviceModels& models)
    : cluster_(state.cluster),
      state_(state),
      settings_(settings),
      chips_(draw_chips(settings_, models, cluster_, state.seed)),
      profiles_(settings_.profiles) {
  for (const NodeType& type : cluster_.types()) {
    const DeviceModel* model = models.find(type.model);
    nominal_spans_.push_back(model == nullptr ? 0 : model->max_watts - model->idle_watts);
    const Milli cpus = std::max<Milli>(settings_.cpu.cpus_of(type), 1);
    hosts_.push_back(
        {.cpus = static_cast<double>(cpus),
         .cpus_per_gpu = static_cast<double>(cpus) / static_cast<double>(std::max(type.capacity(), one_gpu)),
         .packages = static_cast<double>(settings_.cpu.count_for(cpus))});
  }
  if (settings_.draw == Draw::full) {
    for (JobProfile& profile : profiles_) profile.gpu_intensity = profile.cpu_intensity = 1;
  }
  if (profiles_.size() > 1) deal_profiles(state);
  if (!settings_.gpu_time && !settings_.cap) return;
  for (const JobProfile& profile : profiles_) {
    std::vector<double>& times = node_times_.emplace_back(cluster_.node_count());
    for (NodeId node = 0; node < cluster_.node_count(); ++node) {
      for (int device = 0; device < cluster_.type_of(node).gpus; ++device) {
        times[node] = std::max(times[node], actual().time_on(cluster_.first_device(node) + device, profile));
      }
    }
  }
}

void Power::deal_profiles(const RunState& state) {
  const Names& classes = state.texts.names.classes;
  std::vector<int> by_class(classes.size());
  std::vector<double> shares;
  for (int id = 0; id < std::ssize(profiles_); ++id) {
    if (const auto named = classes.find(profiles_[id].name)) by_class[*named] = id;
    shares.push_back(profiles_[id].share);
  }
  const Chooser dealer(shares);
  Random random(state.seed, "power classes");
  profile_ids_.resize(state.job_count());
  // Last to first, since warm starts differ in length from one load to another.
  for (JobId job = state.job_count(); job-- > 0;) {
    const NameId own = state.job(job).job_class;
    profile_ids_[job] = static_cast<std::uint8_t>(own == 0 ? dealer.draw(random) : by_class[own]);
  }
}

double Power::speed(const Running& running) const {
  if (node_times_.empty()) return 1;
  const int profile = profile_id(running.job);
  double time = 0;
  for (const Piece& piece : running.allocation) {
    if (piece.whole) {
      const auto first = node_times_[profile].begin() + piece.node;
      time = std::max(time, *std::max_element(first, first + piece.nodes));
    } else {
      piece.for_each_device([&](NodeId node, int device) {
        time = std::max(time, actual().time_on(cluster_.first_device(node) + device, profiles_[profile]));
      });
    }
  }
  return time > 0 ? 1 / time : 1;
}

}  // namespace farm
