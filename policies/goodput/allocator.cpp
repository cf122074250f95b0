#include "policies/goodput/allocator.hpp"

#include <algorithm>
#include <chrono>

namespace farm::policies {

Option round_option() { return {"round", SimTime{std::chrono::seconds{60}}, "The time between decisions", 1}; }

Allocator::Allocator(const View& view, const Options& options, Rules rules)
    : view_(view),
      scaling_(*view.find<Scaling>()),
      profiles_(view.find<Profiles>()),
      rules_(rules),
      round_(options.duration("round")),
      pools_(view.cluster()) {
  if (view.find<FillMode>() != nullptr) throw RunError("a fill has no clock, and this policy works in rounds");
  view.listen(*this);
  view.setup().round = round_;
  view.setup().resizes_jobs = true;
}

int Allocator::fair_share() const {
  const auto jobs = static_cast<int>(jobs_.size());
  return (view_.cluster().device_count() + jobs - 1) / jobs;
}

void Allocator::on_stop(const Running& running, StopReason reason) {
  if (reason == StopReason::finished) on_finish(running.job);
  has_news_ = has_news_ || is_final(reason) || reason == StopReason::interrupted;
}

SimTime Allocator::next_decision() const {
  const SimTime earliest = max_time(view_.now(), decided_at_ + SimTime{1});
  const SimTime next_round = (earliest + round_ - SimTime{1}) / round_ * round_;
  if (!rules_.also_at_events || (!has_news_ && arrived_.empty())) return next_round;
  // Both the events and the work of a decision grow with the jobs, so among many, events are taken together.
  constexpr std::ptrdiff_t few_jobs = 100;
  const SimTime gap = std::chrono::milliseconds{200} * std::max<std::ptrdiff_t>(std::ssize(jobs_) - few_jobs, 0);
  return std::clamp(decided_at_ + gap, earliest, next_round);
}

void Allocator::decide(const View& view, Actions& actions) {
  if (view.queue().empty() && view.running_count() == 0) return;
  if (next_decision() == view.now()) allocate(actions);
  if (const SimTime next = next_decision(); next != woken_at_) actions.wake_at(woken_at_ = next);
}

void Allocator::admit(JobId id) {
  ActiveJob job{.id = id, .arrival = view_.job(id).arrival, .least = scaling_.least_gpus(id), .is_stray = true};
  const Shape& shape = view_.shape_of(id);
  for (int pool = 0; pool < pools_.size(); ++pool) {
    const int most = std::min(scaling_.most_gpus(id), pools_.most_for(shape, pool));
    const int asked = std::max(std::min(most, profiled_gpus(shape.request)), job.least);
    const auto runs_on = [&](int gpus) { return scaling_.speed(id, pools_[pool].type, gpus) > 0; };
    const bool can_run = shape.gpus() > 0 && most >= job.least && (runs_on(job.least) || runs_on(asked));
    job.most.push_back(can_run ? most : 0);
    job.is_stray = job.is_stray && !can_run;
  }
  // Its speeds may be known only from some size on.
  const auto runs_on_least = [&] {
    for (int pool = 0; pool < pools_.size(); ++pool) {
      if (job.most[pool] >= job.least && scaling_.speed(id, pools_[pool].type, job.least) > 0) return true;
    }
    return false;
  };
  while (!job.is_stray && !runs_on_least()) ++job.least;
  jobs_.push_back(std::move(job));
}

void Allocator::refresh(ActiveJob& job) {
  job.wanted = {};
  if (profiles_ != nullptr && job.revision != profiles_->revision(job.id)) {
    job.revision = profiles_->revision(job.id);
    job.speeds.clear();
    job.speeds_up_to = 0;
    job.held_speed = 0;
  }
  if (!view_.is_running(job.id)) {
    job.held = {};
    return;
  }
  const Running& running = view_.running(job.id);
  if (running.start != job.held_since) {
    const std::vector<NodeGpus> nodes = nodes_of(running.allocation);
    job.held = {pools_.pool_of(nodes.front().node), 0};
    for (const NodeGpus& node : nodes) job.held.gpus += node.gpus;
    job.held_nodes = static_cast<int>(nodes.size());
    job.held_since = running.start;
    job.held_speed = 0;
    ++job.starts;
  }
  job.ready_at = running.ready_at;
  if (job.ready_at < view_.now()) job.largest_run = std::max(job.largest_run, job.held.gpus);
}

const Limit* Allocator::holder_of(JobId job, int gpus) const {
  const Request& request = view_.shape_of(job).request;
  for (const Limit* limit : view_.limits()) {
    if (!limit->allows_size(job, request.is_elastic() ? gpus * one_gpu : request.gpus)) return limit;
  }
  return nullptr;
}

int Allocator::allowance(JobId job, int most) const {
  if (holder_of(job, most) == nullptr) return most;
  int allowed = 0;
  for (int refused = most; refused - allowed > 1;) {
    const int middle = (allowed + refused) / 2;
    (holder_of(job, middle) == nullptr ? allowed : refused) = middle;
  }
  return allowed;
}

void Allocator::allocate(Actions& actions) {
  decided_at_ = view_.now();
  has_news_ = false;
  for (const JobId id : arrived_) admit(id);
  arrived_.clear();
  std::erase_if(jobs_, [&](const ActiveJob& job) { return !view_.is_running(job.id) && !view_.is_waiting(job.id); });

  std::vector<int> capacity = pools_.begin_plan(view_.space());
  contenders_.clear();
  for (ActiveJob& job : jobs_) {
    if (job.is_stray) continue;
    refresh(job);
    const bool is_running = job.held.gpus > 0;
    job.allowed = std::ranges::max(job.most);
    if (!view_.limits().empty()) job.allowed = job.held.gpus + allowance(job.id, job.allowed - job.held.gpus);
    if (job.allowed < job.least || (is_running && rules_.pins_restarting && job.ready_at >= view_.now())) continue;
    if (is_running) capacity[job.held.pool] += job.held.gpus;
    contenders_.push_back(&job);
  }
  if (!contenders_.empty()) choose(contenders_, std::move(capacity));

  std::vector<Grant> grants = place();
  actions.reallocate(grants);
  for (Grant& grant : grants) {
    if (!view_.limits().empty() && !view_.is_running(grant.job)) start_within_limits(std::move(grant), actions);
  }
}

std::vector<Grant> Allocator::place() {
  std::erase_if(contenders_, [](const ActiveJob* job) { return job->wanted == job->held; });
  for (const ActiveJob* job : contenders_) {
    if (job->held.gpus > 0) pools_.release(view_.space(), view_.running(job->id).allocation);
  }
  std::vector<Grant> grants;
  for (const ActiveJob* job : contenders_) {
    const auto [pool, gpus] = job->wanted;
    grants.push_back({job->id, {}});
    if (gpus > 0) grants.back().nodes = pools_.take(view_.shape_of(job->id), pool, gpus, rules_.fit);
  }
  for (const ActiveJob& job : jobs_) {
    if (!job.is_stray || view_.is_running(job.id)) continue;
    const Shape& shape = view_.shape_of(job.id);
    grants.push_back({job.id, pools_.take_anywhere(shape, shape.gpus() > 0 ? job.least : 0)});
  }
  return grants;
}

// Jobs that share a limit were each offered all that it leaves. The later ones get as much of their grant as remains.
void Allocator::start_within_limits(Grant grant, Actions& actions) const {
  int granted = 0;
  for (const NodeGpus& part : grant.nodes) granted += part.gpus;
  int left = allowance(grant.job, granted);
  if (left == granted || left < scaling_.least_gpus(grant.job)) return;
  for (NodeGpus& part : grant.nodes) {
    part.gpus = std::min(part.gpus, left);
    left -= part.gpus;
  }
  std::erase_if(grant.nodes, [](const NodeGpus& part) { return part.gpus == 0; });
  actions.resize(grant.job, std::move(grant.nodes));
}

WaitReason Allocator::why_waiting(const View& view, JobId job) {
  if (view.job(job).arrival > decided_at_ || has_news_) return {"round"};
  const Limit* limit = holder_of(job, scaling_.least_gpus(job));
  return limit != nullptr ? WaitReason{limit->name()} : WaitReason{};
}

}  // namespace farm::policies
