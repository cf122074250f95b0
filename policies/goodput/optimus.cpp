#include <algorithm>
#include <queue>
#include <utility>
#include <vector>

#include "policies/goodput/allocator.hpp"

namespace farm::policies {
namespace {

/// Peng et al. (EuroSys 2018), as Pollux's simulator has it: every job gets its fewest GPUs, and each further GPU goes
/// to the job whose time left it cuts most.
class Optimus final : public Allocator {
 public:
  Optimus(const View& view, const Options& options) : Allocator(view, options, {.fit = Pools::Fit::emptiest}) {}

 private:
  /// In the units of `work_left` a second; 0 if the job cannot run so.
  double look_up(JobId job, Size size) const {
    const TypeId type = pools()[size.pool].type;
    if (profiles() == nullptr) return scaling().speed(job, type, size.gpus);
    const double seconds = profiles()->step_seconds(job, type, size.gpus);
    return seconds > 0 ? 1 / seconds : 0;
  }
  double work_left(JobId job) const {
    return profiles() != nullptr ? profiles()->steps_left(job) : to_seconds(scaling().work_left(job));
  }

  /// Keeps the speeds of the job's pool, from its least size up.
  double speed(ActiveJob& job, Size size) const {
    if (!job.speeds.empty() && job.speeds.front().size.pool != size.pool) job.speeds.clear();
    while (job.least + std::ssize(job.speeds) <= size.gpus) {
      const Size next{size.pool, job.least + static_cast<int>(job.speeds.size())};
      job.speeds.push_back({next, look_up(job.id, next)});
    }
    return job.speeds[size.gpus - job.least].speed;
  }

  /// A running job keeps its pool. Another takes that in which an equal share of the GPUs would be fastest.
  int pool_for(const ActiveJob& job, const std::vector<int>& room, const std::vector<int>& members) const {
    if (job.held.gpus > 0 && room[job.held.pool] >= job.least) return job.held.pool;
    std::pair<double, int> best{0, no_pool};
    for (int pool = 0; pool < pools().size(); ++pool) {
      if (std::min(room[pool], job.most[pool]) < job.least) continue;
      const double share = std::min<double>(1.0 * pools()[pool].gpus() / (members[pool] + 1), job.most[pool]);
      if (const double merit = share * look_up(job.id, {pool, job.least}); merit > best.first) best = {merit, pool};
    }
    return best.second;
  }

  void choose(std::span<ActiveJob*> jobs, std::vector<int> room) override {
    std::vector<int> members(room.size());
    std::vector<double> left(jobs.size());
    std::priority_queue<std::pair<double, std::ptrdiff_t>> gains;  // With minus the job's place, for ties.
    const auto add_gain = [&](std::ptrdiff_t place) {
      ActiveJob& job = *jobs[place];
      const auto [pool, gpus] = job.wanted;
      if (gpus == std::min(job.most[pool], job.allowed) || room[pool] == 0) return;
      const double now = speed(job, job.wanted);
      const double then = speed(job, {pool, gpus + 1});
      if (then > now) gains.emplace(left[place] * (1 / now - 1 / then), -place);
    };
    for (std::ptrdiff_t place = 0; place < std::ssize(jobs); ++place) {
      ActiveJob& job = *jobs[place];
      const int pool = pool_for(job, room, members);
      if (pool == no_pool) continue;
      job.wanted = {pool, job.least};
      room[pool] -= job.least;
      ++members[pool];
      left[place] = work_left(job.id);
      add_gain(place);
    }
    while (!gains.empty()) {
      const std::ptrdiff_t place = -gains.top().second;
      gains.pop();
      Size& size = jobs[place]->wanted;
      if (room[size.pool] == 0) continue;
      --room[size.pool];
      ++size.gpus;
      add_gain(place);
    }
    std::ranges::stable_sort(jobs, {}, [](const ActiveJob* job) { return job->wanted.gpus; });
  }
};

}  // namespace

Part optimus_policy() {
  return {"optimus",
          "Optimus: each further GPU goes to the job whose remaining time it cuts most\n"
          "Every job first gets its fewest GPUs, by arrival. It is told the jobs' speeds, and takes the work left from "
          "their estimates, or exactly from profiles.",
          maker<Policy, Optimus>(),
          {round_option()}};
}

}  // namespace farm::policies
