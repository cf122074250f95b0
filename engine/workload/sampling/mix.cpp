#include "engine/workload/sampling/mix.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "engine/workload/distributions/estimates.hpp"
#include "engine/workload/distributions/require.hpp"

namespace farm {
namespace {

InputError no_load_error(const std::string& what, const std::string& key) {
  return InputError(
      what + " has no job that asks for a GPU and fits this cluster, so it offers no load",
      {.key = key, .advice = "compare its gpus, gpu_memory, cpus, memory, models and accelerator with the nodes"});
}

double load_per_job_of(const Population& population, const Catalog& catalog,
                       double (Catalog::*devices_of)(ShapeId) const) {
  double load = 0;
  for (const ShapeUse& use : population.uses()) load += use.seconds * (catalog.*devices_of)(use.shape);
  return load;
}

Mix::Member make_member(const MixEntry& entry, const WorkloadSettings& settings, Catalog& catalog) {
  const std::string key = settings.trace ? "workload" : "sources." + entry.name;
  const auto make = entry.source.trace ? make_resampled_population : make_drawn_population;
  Mix::Member member{.name = entry.name, .share = entry.share, .population = make(entry, settings, key, catalog)};
  if (const auto& daily = entry.source.arrivals.daily; !entry.source.trace && !daily.empty()) {
    require_weights(
        daily, [](double rate) { return rate; }, key + ".arrivals.daily");
    member.cycle = DailyCycle(daily);
  }
  if (settings.mix_by == MixBy::gpu_time) {
    const double load = load_per_job_of(*member.population, catalog, &Catalog::devices_of);
    if (load == 0) throw no_load_error(fmt::format("source \"{}\"", entry.name), "workload.mix_by");
    member.share /= load;
  }
  return member;
}

void blend_cycles(const std::vector<MixEntry>& entries, std::vector<Mix::Member>& members) {
  const auto blends = [&](const Mix::Member& member) { return entries[member.place].source.arrivals.blend_daily; };
  std::vector<Weighted<DailyCycle>> cycles;
  for (const Mix::Member& member : members) {
    if (blends(member)) cycles.push_back({member.cycle, member.share});
  }
  const DailyCycle blend = DailyCycle::blend(cycles);
  for (Mix::Member& member : members) {
    if (blends(member)) member.cycle = blend;
  }
}

/// A member's stream on the clock, with its next job waiting.
class Feed {
 public:
  Feed(const Mix::Member& member, const DailyCycle& cycle, Seed seed, double start, double rate, double estimate_error)
      : stream_(member.population->stream(seed)),
        cycle_(cycle),
        estimator_(estimate_error, seed, "estimates of " + member.name),
        even_start_(cycle.to_even(start)),
        mean_gap_(1 / (rate * member.share)),
        place_(member.place) {
    refill();
  }

  /// When the waiting job arrives, in seconds.
  double time() const { return batch_.times[next_]; }

  /// Moves the waiting job to the end of `jobs`, and says whether its estimate is invented.
  bool take(std::vector<Submission>& jobs) {
    jobs.push_back(batch_.jobs[next_]);
    const bool invented = invented_[next_];
    if (++next_ == JobBatch::size) refill();
    return invented;
  }

 private:
  void refill() {
    stream_->next(batch_);
    for (double& time : batch_.times) {
      time = cycle_.to_clock(std::min(even_start_ + time * mean_gap_, to_seconds(latest_arrival)));
    }
    for (int i = 0; i < JobBatch::size; ++i) {
      batch_.jobs[i].source = place_;
      invented_[i] = estimator_.complete(batch_.jobs[i], made_++);
    }
    next_ = 0;
  }

  std::unique_ptr<JobStream> stream_;
  const DailyCycle& cycle_;
  Estimator estimator_;
  double even_start_;
  double mean_gap_;
  std::uint8_t place_;
  JobBatch batch_;
  std::array<bool, JobBatch::size> invented_;
  int next_ = 0;
  std::uint64_t made_ = 0;
};

/// Turns a job that started `age` ago into what is left of it. One that has outlived its estimate gets a new one.
void age_job(Submission& job, SimTime age) {
  job.arrival = -age;
  job.duration -= age;
  job.estimate = job.estimate > age ? job.estimate - age : job.estimate;
  if (job.limit != never) job.limit -= age;
  job.measured = false;
}

}  // namespace

Mix::Mix(const WorkloadSettings& settings, Catalog& catalog) {
  const std::vector<MixEntry> trace_alone{{.name = "trace", .source = {.trace = settings.trace}}};
  const std::vector<MixEntry>& entries = settings.trace ? trace_alone : settings.mix;
  require_within(static_cast<double>(entries.size()), 1, most_sources, "workload.mix", "the number of sources");
  require_weights(
      entries, [](const MixEntry& entry) { return entry.share; }, "workload.mix");
  for (std::size_t place = 0; place < entries.size(); ++place) {
    if (entries[place].share == 0) continue;
    members.push_back(make_member(entries[place], settings, catalog));
    members.back().place = static_cast<std::uint8_t>(place);
  }
  std::stable_sort(members.begin(), members.end(),
                   [](const auto& one, const auto& other) { return one.name < other.name; });
  double total = 0;
  for (const Member& member : members) total += member.share;
  for (Member& member : members) {
    member.share /= total;
    catalog.count(member.population->uses(), member.share);
    load_per_job += member.share * load_per_job_of(*member.population, catalog, &Catalog::load_of);
    mean_duration += member.share * member.population->mean_duration();
  }
  blend_cycles(entries, members);
}

MixSample::MixSample(const WorkloadSettings& settings, Catalog& catalog)
    : mix_(settings, catalog), jobs_(settings.jobs), unmeasured_(0), estimate_error_(settings.estimate_error) {
  for (const Shape& shape : catalog.shapes) can_run_.push_back(shape.can_run());
  if (settings.mode == Mode::batch) return;
  unmeasured_ = std::min<std::int64_t>(jobs_ - 1, std::llround(settings.warmup * static_cast<double>(jobs_)));
  const std::string key = settings.load ? "workload.load" : "workload.rate";
  if (settings.load && mix_.load_per_job == 0) throw no_load_error("the mix", key);
  rate_ = settings.load ? gpus_wanted(*settings.load, settings, catalog) / mix_.load_per_job
                        : settings.rate.value() / seconds_per_hour;
  if (static_cast<double>(jobs_) / rate_ > to_seconds(latest_arrival) * 0.9) {
    throw InputError(fmt::format("at {:.3g} jobs an hour, {} jobs would take over 8,000 years to arrive",
                                 rate_ * seconds_per_hour, jobs_),
                     {.key = key, .advice = "raise it, or draw fewer jobs"});
  }
  if (rate_ * mix_.mean_duration > most_jobs) {
    throw InputError(fmt::format("about {:.3g} jobs would be running at the start, and the limit is {}",
                                 rate_ * mix_.mean_duration, most_jobs),
                     {.key = key, .advice = "lower it"});
  }
}

std::int64_t MixSample::expected_jobs() const { return jobs_ + std::llround(rate_ * mix_.mean_duration); }

JobList MixSample::draw(Seed seed) const {
  if (rate_ == 0) return draw_untimed(seed);
  // A run shorter than a day would otherwise see the same hours in every replication.
  const bool has_cycle = std::any_of(mix_.members.begin(), mix_.members.end(),
                                     [](const Mix::Member& member) { return !member.cycle.is_flat(); });
  const double start = has_cycle ? std::floor(Random(seed, "time of day").uniform() * seconds_per_day) : 0;
  JobList list;
  add_running_jobs(seed, start, list);
  add_arrivals(seed, start, true, list);
  return list;
}

JobList MixSample::draw_untimed(Seed seed) const {
  JobList list;
  add_arrivals(seed, 0, false, list);
  return list;
}

// By Little's law, rate x mean duration jobs are running on average. Each is picked in proportion to its duration, and
// is a uniform part of the way through. A daily cycle thins them by the rate at the time when each arrived.
void MixSample::add_running_jobs(Seed seed, double start, JobList& list) const {
  for (const Mix::Member& member : mix_.members) {
    Random random(seed, "warm start of " + member.name);
    const Estimator estimator(estimate_error_, seed, "warm estimates of " + member.name);
    const double peak = member.cycle.peak_rate();
    double left = rate_ * member.share * member.population->mean_duration() * peak;
    for (std::uint64_t number = 0; (left -= draw_gap(random)) > 0; ++number) {
      Submission job = member.population->draw_by_duration(random);
      const SimTime age{random.below(job.duration.count())};
      const bool arrived = random.uniform() * peak < member.cycle.rate_at(start - to_seconds(age));
      if (!arrived || age >= job.limit || !can_run_[job.shape]) continue;
      estimator.complete(job, number);
      age_job(job, age);
      job.source = member.place;
      list.jobs.push_back(job);
    }
  }
  std::stable_sort(list.jobs.begin(), list.jobs.end(),
                   [](const Submission& one, const Submission& other) { return one.arrival < other.arrival; });
  for (Submission& job : list.jobs) job.arrival = from_seconds(start);
}

void MixSample::add_arrivals(Seed seed, double start, bool timed, JobList& list) const {
  const DailyCycle flat;
  std::vector<Feed> feeds;
  feeds.reserve(mix_.members.size());
  for (const Mix::Member& member : mix_.members) {
    feeds.emplace_back(member, timed ? member.cycle : flat, seed, start, timed ? rate_ : 1, estimate_error_);
  }
  list.jobs.reserve(list.jobs.size() + jobs_);
  InventedShare invented_share;
  SimTime arrival = from_seconds(start);
  for (std::int64_t number = 0; number < jobs_; ++number) {
    Feed& feed = *std::min_element(feeds.begin(), feeds.end(),
                                   [](const Feed& one, const Feed& other) { return one.time() < other.time(); });
    if (timed) arrival = std::max(arrival, SimTime{static_cast<std::int64_t>(feed.time() * 1e6)});
    const bool invented = feed.take(list.jobs);
    Submission& job = list.jobs.back();
    job.arrival = arrival;
    if (number < unmeasured_) job.measured = false;
    invented_share.count(job, invented);
  }
  list.totals.invented_estimates = invented_share.value();
}

}  // namespace farm
