#include "engine/effects/grid/desktops.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace farm::grid {
namespace {

/// Any other timer ends a transfer, and is tagged with the host's number.
constexpr std::int64_t next_step_tag = -1;

Piece whole_host(NodeId node) { return {.node = node, .device_count = 1, .share = one_gpu, .whole = true}; }

NodeId host_of(const Running& running) { return running.allocation.front().node; }

}  // namespace

Desktops::Desktops(const RunState& state, const Settings& settings)
    : state_(state),
      settings_(settings),
      sharing_(settings_.sharing),
      kinds_(host_kinds(settings, state.cluster, state.shapes, state.texts.names.classes)),
      started_(state.now) {
  const PowerCycle* power = settings_.power ? &*settings_.power : nullptr;
  std::vector<std::size_t> dealt(kinds_.size());
  hosts_.reserve(state.cluster.node_count());
  for (NodeId node = 0; node < state.cluster.node_count(); ++node) {
    const int group = state.cluster.group_id(node);
    const std::size_t turn = dealt[group]++;
    const HostKind& kind = kinds_[group][turn % kinds_[group].size()];
    const bool from_top = state.seed.replication == 0 && turn < settings_.groups[group].owners->size();
    const Random random(state.seed, fmt::format("owner {} of group {}", turn, group));
    hosts_.push_back({.owner = {*kind.habits, power, random, state.now, from_top}, .kind = &kind});
  }
  for (JobId job = 0; job < state.job_count(); ++job) tasks_left_ += static_cast<int>(state.shape_of(job).can_run());
}

void Desktops::start(World& world) {
  for (NodeId node = 0; node < std::ssize(hosts_); ++node) {
    Host& host = hosts_[node];
    if (benchmarks_) host.benchmark_left = settings_.benchmark;
    world.withdraw(whole_host(node));
    if (host.kind->can_use(host.owner.state())) begin_gap(host, host.owner.since());
    plan_next_step(node);
  }
  world.set_timer(*this, next_steps_.earliest(), next_step_tag);
}

void Desktops::plan_next_step(NodeId node) {
  const Host& host = hosts_[node];
  next_steps_.push(node, std::min(host.owner.until(), host.stage == Stage::noticing ? host.offer_at : never));
}

void Desktops::on_timer(World& world, std::int64_t tag) {
  if (tag == next_step_tag) {
    while (next_steps_.earliest() == state_.now) step_host(world, next_steps_.top().id);
    return world.set_timer(*this, next_steps_.earliest(), next_step_tag);
  }
  Host& host = hosts_[tag];
  if (!host.is_fetching || host.fetched_at != state_.now) return;
  host.is_fetching = false;
  world.refresh_speed(host.job);
}

void Desktops::step_host(World& world, NodeId node) {
  Host& host = hosts_[node];
  if (host.owner.until() == state_.now) {
    change_owner(world, node);
  } else {
    count_monitoring(host);
    host.stage = Stage::offered;
    world.restore(whole_host(node));
  }
  // The start of a gap changes nothing that others see, so it needs no event of its own.
  if (host.stage == Stage::owned) {
    Owner ahead = host.owner;
    ahead.advance();
    if (host.kind->can_use(ahead.state())) {
      host.owner = ahead;
      ++totals_.owner_changes;
      begin_gap(host, ahead.since());
    }
  }
  plan_next_step(node);
}

void Desktops::change_owner(World& world, NodeId node) {
  Host& host = hosts_[node];
  const bool is_working = host.job != no_job && !host.is_fetching;
  const bool was_drawing = is_working && drawing(host) != nullptr;
  const SimTime in_flight = is_working ? piece_left(host) : SimTime{};
  if (was_drawing) count_frames(host);
  host.counted_to = std::max(host.counted_to, state_.now);
  host.owner.advance();
  if (!host.kind->can_use(host.owner.state())) {
    if (host.stage != Stage::owned) end_gap(world, node, in_flight);
  } else if (host.stage == Stage::owned) {
    begin_gap(host, state_.now);
  } else if (is_working && (was_drawing || drawing(host) != nullptr)) {
    if (!was_drawing) count_return(host, in_flight);
    world.refresh_speed(host.job);
  }
  ++totals_.owner_changes;
}

void Desktops::begin_gap(Host& host, SimTime since) {
  host.stage = Stage::noticing;
  host.gap_start = since;
  host.offer_at = std::max(since + sharing_.delay(), started_) + host.benchmark_left;
}

void Desktops::end_gap(World& world, NodeId node, SimTime piece_in_flight) {
  constexpr double newest_weight = 0.25;
  Host& host = hosts_[node];
  const double length = to_seconds(state_.now - host.gap_start);
  host.recent_gap += (host.recent_gap > 0 ? newest_weight : 1) * (length - host.recent_gap);
  if (std::exchange(host.stage, Stage::owned) == Stage::noticing) return count_monitoring(host);
  if (host.job != no_job) {
    if (!host.is_fetching) count_return(host, piece_in_flight);
    ++totals_.interruptions;
    world.interrupt(host.job, {.loses_unsaved = true});
  }
  world.withdraw(whole_host(node));
}

/// The check follows the wait, and what is left of the benchmark follows the check.
void Desktops::count_monitoring(Host& host) {
  const SimTime busy = std::max(SimTime{}, state_.now - std::max(host.gap_start + sharing_.wait, started_));
  totals_.monitoring += to_seconds(busy);
  host.benchmark_left = std::min(host.benchmark_left, host.offer_at - state_.now);
}

void Desktops::count_frames(Host& host) {
  const Activity* activity = drawing(host);
  if (activity == nullptr || state_.now <= host.counted_to) return;
  const Frames& frames = sharing_.frames;
  const SimTime piece = frames.piece_beside(activity->frame_time, host.task_speed);
  const double seconds = to_seconds(state_.now - std::exchange(host.counted_to, state_.now));
  totals_.shared_drawing += seconds;
  totals_.frames += seconds * frames.rate(activity->frame_time, piece);
  if (frames.is_broken_by(activity->frame_time, frames.switch_time + piece)) totals_.under_floor += seconds;
}

/// The owner has just begun to need the GPU, and waits for the piece in flight.
void Desktops::count_return(const Host& host, SimTime delay) {
  const int state = host.owner.state();
  if (state == Owner::switched_off || host.kind->habits->activities[state].gpu == GpuUse::off) return;
  ++totals_.delayed_returns;
  totals_.owner_delay += to_seconds(delay);
  totals_.longest_delay = std::max(totals_.longest_delay, to_seconds(delay));
  const Activity* activity = drawing(host);
  if (activity != nullptr && sharing_.frames.is_broken_by(activity->frame_time, delay)) {
    totals_.under_floor += to_seconds(activity->frame_time + delay);
  }
}

SimTime Desktops::piece_left(const Host& host) const {
  const Progress progress = state_.progress_of(host.job);
  const Work work = std::min(piece_work(host) - progress.unsaved(), state_.job(host.job).work() - progress.done());
  const SimTime time{static_cast<std::int64_t>(static_cast<double>(work.at_full_speed().count()) / host.task_speed)};
  return std::min(time, piece_time(host));
}

const Activity* Desktops::drawing(const Host& host) const {
  const int state = host.owner.state();
  if (state == Owner::switched_off) return nullptr;
  const Activity& activity = host.kind->habits->activities[state];
  return activity.gpu == GpuUse::drawing ? &activity : nullptr;
}

/// A guest that keeps a floor runs its short pieces on an idle host too, since the owner may begin to draw at any time.
SimTime Desktops::piece_time(const Host& host) const {
  const SimTime frame = host.kind->heaviest_frame;
  if (sharing_.kind != SharingKind::frame_rate || frame == SimTime{}) return sharing_.piece;
  return std::max(sharing_.frames.piece_beside(frame, host.task_speed), sharing_.frames.block_at(host.task_speed));
}

Work Desktops::piece_work(const Host& host) const {
  return std::max(least_work, Work::done_in(piece_time(host), host.task_speed));
}

double Desktops::speed(const Running& running) const {
  const Host& host = hosts_[host_of(running)];
  if (host.is_fetching) return 0;
  const Activity* activity = drawing(host);
  if (activity == nullptr || host.stage != Stage::offered) return host.task_speed;
  const SimTime piece = sharing_.frames.piece_beside(activity->frame_time, host.task_speed);
  return host.task_speed * to_seconds(piece) * sharing_.frames.rate(activity->frame_time, piece);
}

std::optional<Checkpoints> Desktops::checkpoints(const Running& running) const {
  return Checkpoints{.interval = piece_work(hosts_[host_of(running)])};
}

SimTime& Desktops::database_left(NodeId node, JobId job) {
  const Transfers& transfers = settings_.transfers;
  const std::int64_t key =
      std::int64_t{node} * transfers.database_pieces + state_.job(job).row % transfers.database_pieces;
  return database_left_.try_emplace(key, transfers.database_piece).first->second;
}

void Desktops::on_start(const Running& running) {
  const NodeId node = host_of(running);
  Host& host = hosts_[node];
  host.job = running.job;
  host.task_speed = speed_of(node, state_.job(running.job));
  host.fetched_at = state_.now + settings_.transfers.each_start;
  if (settings_.transfers.database_pieces > 0) {
    host.database_left = &database_left(node, running.job);
    host.fetched_at += *host.database_left;
  }
  host.counted_to = host.fetched_at;
  host.is_fetching = host.fetched_at > state_.now;
  if (host.is_fetching) began_fetching_.push_back(node);
}

void Desktops::settle(World& world) {
  for (const NodeId node : began_fetching_) {
    if (hosts_[node].is_fetching) world.set_timer(*this, hosts_[node].fetched_at, node);
  }
  began_fetching_.clear();
}

void Desktops::on_stop(const Running& running, StopReason reason) {
  Host& host = hosts_[host_of(running)];
  count_frames(host);
  totals_.transfers += to_seconds(std::min(host.fetched_at, state_.now) - running.start);
  if (SimTime* left = host.database_left) {
    *left = std::clamp(host.fetched_at - state_.now, SimTime{}, *left);
  }
  host.job = no_job;
  host.is_fetching = false;
  if (is_final(reason) && tasks_left_-- == std::ssize(hosts_)) {
    measure();
    is_measured_ = true;
  }
}

void Desktops::on_work_lost(const Running& /*running*/, Work work) { totals_.lost_work += to_seconds(work); }

SimTime Desktops::gap_left(NodeId node, SimTime most) const {
  const Host& host = hosts_[node];
  for (Owner ahead = host.owner; ahead.until() < state_.now + most;) {
    ahead.advance();
    if (!host.kind->can_use(ahead.state())) return ahead.since() - state_.now;
  }
  return most;
}

/// A dedicated host would do the same mix of classes as the grid has done.
void Desktops::measure() {
  std::vector<double> by_class(state_.texts.names.classes.size());
  double kept = 0;
  for (JobId job = 0; job < state_.job_count(); ++job) {
    const double work = to_seconds(state_.work_saved(job));
    by_class[state_.job(job).job_class] += work;
    kept += work;
  }
  totals_.kept_work = kept;
  if (is_measured_ || kept == 0) return;
  double dedicated_speed = 0;
  for (std::size_t group = 0; group < kinds_.size(); ++group) {
    if (kinds_[group].empty()) continue;
    double time = 0;
    for (std::size_t id = 0; id < by_class.size(); ++id) time += by_class[id] / kinds_[group].front().speeds[id];
    dedicated_speed += state_.cluster.groups()[group].count * kept / time;
  }
  totals_.throughput = kept / (dedicated_speed * to_seconds(state_.now - started_));
}

std::string_view Desktops::stall_cause() const {
  return "the owners' gaps are too short for the wait, the transfers and one piece";
}

void Desktops::report(const RunState& state, RunOutput& output) {
  measure();
  totals_.host_time = to_seconds(state.now - started_) * static_cast<double>(hosts_.size());
  totals_.report(output);
}

}  // namespace farm::grid
