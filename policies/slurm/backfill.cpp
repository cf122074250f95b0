#include "policies/slurm/backfill.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace farm::policies {

static_assert(HeldJobs::no_reservation == Openings::no_owner);

Backfill::Backfill(Controller& controller, BackfillPlan& plan, const Options& options)
    : controller_(controller),
      plan_(plan),
      view_(controller.view()),
      most_tested_(options.count("bf_max_job_test")),
      most_started_(options.count("bf_max_job_start")),
      most_of_array_(options.count("bf_max_job_array_resv")),
      most_of_{options.count("bf_max_job_user"), options.count("bf_max_job_part"),
               options.count("bf_max_job_user_part"), options.count("bf_max_job_assoc")},
      passed_(controller.selector().partitions().size()) {}

bool Backfill::run() {
  ++cycle_;
  plan_is_open_ = false;
  failures_.resize(controller_.pending().kinds());
  rivals_.resize(failures_.size());
  for (Passed& passed : passed_) {
    passed.jobs.clear();
    passed.planned = 0;
  }
  for (auto& counts : tested_of_) counts.clear();
  const bool has_counts = most_of_ != decltype(most_of_){};

  std::int64_t tested = 0;
  std::int64_t started = 0;
  std::pair<int, std::int64_t> array;   // The last that was tested, and how many of its tasks have been passed.
  std::optional<std::uint32_t> series;  // That of which `is_over_limit` tells.
  bool is_over_limit = false;
  controller_.pending().rewind();
  while (const Pending* job = tested < most_tested_ ? controller_.pending().next() : nullptr) {
    if (job->array != array.first) array = {job->array, 0};
    if (job->array != 0 && array.second >= std::max<std::int64_t>(most_of_array_, 1)) continue;
    // Slurm finds that a job is over a limit on resources only by testing it.
    if (job->series != series) {
      is_over_limit = !controller_.passes_account_limits(*job);
      if (is_over_limit && controller_.has_too_many_jobs(*job)) {
        controller_.pending().skip_alike();
        series.reset();
        continue;
      }
      series = job->series;
    }
    if (has_counts && !is_within_counts(*job)) continue;
    ++tested;
    if (is_over_limit || !controller_.passes_other_limits(*job)) {
      array.second = unlimited;
    } else if (try_start(*job)) {
      series.reset();
      if (++started == most_started_) break;
    } else {
      ++array.second;
      if (!controller_.may_not_reserve(*job)) passed_[plan_.region_of(job->partition)].jobs.push_back(job);
    }
  }
  return started > 0;
}

bool Backfill::is_within_counts(const Pending& pending) {
  const Job& job = view_.job(pending.job);
  const std::array<std::pair<int, int>, 4> keys{
      {{job.user, 0}, {0, pending.partition}, {job.user, pending.partition}, {job.user, job.project}}};
  for (std::size_t limit = 0; limit < keys.size(); ++limit) {
    if (most_of_[limit] > 0 && tested_of_[limit][keys[limit]] >= most_of_[limit]) return false;
  }
  for (std::size_t limit = 0; limit < keys.size(); ++limit) {
    if (most_of_[limit] > 0) ++tested_of_[limit][keys[limit]];
  }
  return true;
}

Backfill::Failures& Backfill::failures_of(const Pending& job) {
  if (job.reservation != HeldJobs::no_reservation) return unshared_ = {};
  Failures& failures = failures_[job.kind];
  if (failures.cycle != cycle_) failures = {cycle_, view_.space().fits(view_.shapes()[job.shape]) ? never : SimTime{}};
  return failures;
}

bool Backfill::try_start(const Pending& job) {
  Passed& passed = passed_[plan_.region_of(job.partition)];
  const bool could_preempt = controller_.preemptor().could_preempt(job);
  if (could_preempt) {
    open_plan();
    plan_up_to(passed, passed.jobs.size());
  } else {
    for (std::size_t batch = 2;; batch += batch / 2) {
      if (!has_room(job)) return false;
      const std::size_t end = end_of_rivals(job, passed);
      if (end == passed.planned) break;
      plan_up_to(passed, std::min(end, passed.planned + batch));
    }
  }
  const SimTime end = view_.now() + job.length;
  const auto is_clear = [&](NodeId node) { return plan_.clear_until(node, job.reservation) > end; };
  if (!controller_.try_start(job, controller_.unreserved(job, controller_.selector().nodes_of(0)), is_clear))
    return false;
  if (could_preempt) ++cycle_;  // Its victims may have left room over.
  return true;
}

bool Backfill::has_room(const Pending& job) {
  Failures& failures = failures_of(job);
  if (job.length >= failures.to_start) return false;
  open_plan();
  const SimTime now = view_.now();
  SimTime longest{};  // No job of this kind with a longer limit could start either.
  const auto is_clear = [&](NodeId node) {
    const SimTime clear = plan_.clear_until(node, job.reservation) - now;
    if (clear <= job.length) longest = max_time(longest, clear);
    return clear > job.length;
  };
  const NodeSet& all = controller_.selector().nodes_of(0);
  if (controller_.find_room(job, job.reservation == HeldJobs::no_reservation ? all : controller_.unreserved(job, all),
                            is_clear) != nullptr)
    return true;
  failures.to_start = longest;
  return false;
}

// The place after the last job not yet planned that could take a node from this one.
std::size_t Backfill::end_of_rivals(const Pending& job, const Passed& passed) {
  std::size_t end = passed.jobs.size();
  if (end == passed.planned) return end;
  const SimTime now = view_.now();
  ++contest_;
  plan_.forget_contested();
  controller_.find_room(job, controller_.selector().nodes_of(0), [&](NodeId node) {
    if (const SimTime until = plan_.clear_until(node, job.reservation); until > now + job.length)
      plan_.contest(node, now + job.length, until);
    return false;
  });
  for (; end > passed.planned; --end) {
    const Pending& rival = *passed.jobs[end - 1];
    auto& [contest, longest] = rivals_[rival.kind];
    if (std::exchange(contest, contest_) != contest_) longest = plan_.longest_rival(rival.requests);
    if (rival.length < longest || rival.reservation != HeldJobs::no_reservation) break;
  }
  return end;
}

void Backfill::plan_up_to(Passed& passed, std::size_t end) {
  while (passed.planned < end) plan(*passed.jobs[passed.planned++]);
}

void Backfill::plan(const Pending& job) {
  Failures& failures = failures_of(job);
  if (job.length >= failures.to_plan || !view_.is_waiting(job.job)) return;
  const Controller::AdvanceReservation* own = controller_.reservation_of(job);
  const SimTime from = own != nullptr ? max_time(view_.now(), own->rule->next_start(view_.now())) : view_.now();
  if (!plan_.reserve(job.partition, job.requests, own != nullptr ? own->nodes : controller_.selector().nodes_of(0),
                     from, job.length, job.reservation)) {
    failures.to_plan = job.length;
  }
}

void Backfill::open_plan() {
  if (std::exchange(plan_is_open_, true)) return;
  plan_.begin_cycle();
  for (int owner = 0; const auto& [rule, nodes] : controller_.reservations()) {
    // The first occurrence past the horizon still stops long jobs, and hides all later ones.
    for (SimTime start = rule->next_start(view_.now()); start != never;
         start = start > plan_.horizon() ? never : rule->next_start(start + rule->duration)) {
      // A job may end just as it begins.
      const SimTime end = start + rule->duration;
      nodes.for_each([&](NodeId node) { plan_.set_aside(node, start + SimTime{1}, end, owner); });
    }
    ++owner;
  }
}

}  // namespace farm::policies
