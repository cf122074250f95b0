#include "engine/effects/failures/failures.hpp"

#include <algorithm>

namespace farm {
namespace {

/// A node's devices, and the node itself.
constexpr int parts_of_node = most_gpus_per_node + 1;

}  // namespace

Failures::Failures(const RunState& state, const FailureSettings& settings)
    : state_(state), settings_(settings), down_(state.cluster), downtimes_(state.cluster.node_count()) {}

void Failures::start(World& world) {
  outages_ = listed_outages(settings_, state_.cluster, state_.seed, state_.now);
  for (std::int64_t place = 0; place < std::ssize(outages_); ++place) {
    schedule(world, std::max(outages_[place].start, state_.now), Event::outage_begins, place);
  }
  if (settings_.node_rate + settings_.device_rate == 0) return;
  random_.emplace(settings_, state_.cluster, state_.seed);
  for (const Fault& fault : random_->draw_ongoing()) fail(world, fault);
  schedule(world, state_.now + random_->draw_gap(), Event::random_fault);
}

void Failures::schedule(World& world, SimTime time, Event event, std::int64_t subject) {
  world.set_timer(*this, time, subject * event_count + static_cast<int>(event));
}

void Failures::on_timer(World& world, std::int64_t tag) {
  const std::int64_t subject = tag / event_count;
  switch (static_cast<Event>(tag % event_count)) {
    case Event::random_fault:
      if (const Fault fault = random_->draw(); !down_.is_down(fault.node, fault.device)) fail(world, fault);
      return schedule(world, state_.now + random_->draw_gap(), Event::random_fault);
    case Event::repair:
      return down_.bring_up(world, static_cast<NodeId>(subject / parts_of_node),
                            static_cast<int>(subject % parts_of_node) + whole_node);
    case Event::outage_begins: return begin_outage(world, subject);
    case Event::outage_ends:
      count_downtime(outages_[subject], -1);
      for (const NodeId node : outages_[subject].nodes) down_.bring_up(world, node, outages_[subject].device);
  }
}

void Failures::fail(World& world, const Fault& fault) {
  take_down(world, {&fault.node, 1}, fault.device, false);
  schedule(world, state_.now + fault.repair, Event::repair,
           std::int64_t{fault.node} * parts_of_node + fault.device - whole_node);
}

void Failures::begin_outage(World& world, std::int64_t place) {
  PlacedOutage& outage = outages_[place];
  count_downtime(outage, 1);
  take_down(world, outage.nodes, outage.device, outage.is_announced);
  const bool is_for_good = outage.duration >= longest_time;
  if (!is_for_good) schedule(world, outage.start + outage.duration, Event::outage_ends, place);
  if (outage.every > SimTime{}) schedule(world, outage.start += outage.every, Event::outage_begins, place);
}

void Failures::count_downtime(const PlacedOutage& outage, int change) {
  if (!outage.is_announced) return;
  ++downtime_changes_;
  for (const NodeId node : outage.nodes) downtimes_[node] += change;
}

void Failures::take_down(World& world, std::span<const NodeId> nodes, int device, bool is_announced) {
  if (is_measuring_ && !is_announced) ++faults_;
  for (const JobId job : jobs_on(state_, nodes, device)) interrupt(world, job, is_announced);
  for (const NodeId node : nodes) down_.take_down(world, node, device);
}

void Failures::interrupt(World& world, JobId job, bool is_announced) {
  const Progress before = state_.progress_of(job);
  const Milli gpus = state_.shape_of(state_.slots[state_.states[job].handle]).main_gpus();
  const bool loses_work = !is_announced && state_.job(job).type == JobType::training;
  // A job that keeps its work also keeps what is left of its last pause, which this restart replaces.
  const SimTime restart = loses_work ? settings_.restart : std::max(settings_.restart - before.pause(), SimTime{});
  world.interrupt(job, {.restart = restart, .loses_unsaved = loses_work});

  if (state_.job(job).measured) {
    ++restarts_;
    lost_ += to_gpus(gpus) * to_seconds(before.done() - state_.work_done(job));
  }
}

std::string_view Failures::stall_cause() const {
  return "faults stop it before it saves any work, or too few nodes are ever up at once; shorten "
         "checkpoints.interval, or add spare nodes";
}

void Failures::on_advance(const RunState& state, SimTime until) {
  if (!is_measuring_) return;
  window_ += until - state.now;
  down_time_ += down_.count() * to_seconds(until - state.now);
}

void Failures::report(const RunState& state, RunOutput& output) {
  constexpr double hour = 3600;
  output.add(faults, faults_);
  output.add(restarts, restarts_);
  output.add(lost_work, lost_ / hour);
  output.add(devices_down, down_time_ / to_seconds(window_) / state.cluster.device_count());
}

}  // namespace farm
