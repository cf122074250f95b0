#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/workload/distributions/estimates.hpp"
#include "engine/workload/distributions/require.hpp"
#include "engine/workload/distributions/sampler.hpp"
#include "engine/workload/sampling/arrivals.hpp"
#include "engine/workload/sampling/population.hpp"
#include "engine/workload/sampling/requests.hpp"

namespace farm {
namespace {

/// Draws one of a job's numbered properties, which is 0 where there is nothing to draw from.
class LabelChoice {
 public:
  template <class T, class NumberOf>
  LabelChoice(const std::vector<Weighted<T>>& choices, const std::string& key, NumberOf number_of) {
    if (choices.empty()) return;
    require_weights(choices, key);
    std::vector<double> weights;
    for (const auto& choice : choices) {
      numbers_.push_back(number_of(choice.value));
      weights.push_back(choice.weight);
    }
    chooser_ = Chooser(weights);
  }
  LabelChoice(const NameChoice& choices, const std::string& key, Names& names)
      : LabelChoice(choices, key, [&](const std::string& name) { return names.add(name); }) {}

  bool empty() const { return numbers_.empty(); }
  std::int32_t draw(Random& random) const { return empty() ? 0 : numbers_[chooser_.draw(random)]; }

 private:
  std::vector<std::int32_t> numbers_;
  Chooser chooser_;
};

/// What a size class draws for each job, apart from its request.
struct ClassTables {
  ClassTables(const SizeClass& size, const std::string& key, JobNames& names)
      : duration(size.duration, key + ".duration"),
        running_duration(duration),
        estimate_is_factor(size.estimate_factor.has_value()),
        priority(size.priority, key + ".priority", [](int value) { return value; }),
        user(size.user, key + ".user", names.users),
        project(size.project, key + ".project", names.projects),
        qos(size.qos, key + ".qos", names.qos),
        job_class(size.job_class, key + ".class", names.classes) {
    require_positive(to_seconds(size.limit), key + ".limit");
    if (size.estimate && size.estimate_factor) {
      throw InputError("both estimate and estimate_factor are given", {.key = key + ".estimate", .advice = "keep one"});
    }
    if (size.estimate) estimate.emplace(*size.estimate, key + ".estimate");
    if (size.estimate_factor) estimate.emplace(*size.estimate_factor, key + ".estimate_factor");
  }

  bool has_labels() const {
    return !(priority.empty() && user.empty() && project.empty() && qos.empty() && job_class.empty());
  }

  void label(Submission& job, Random& random) const {
    job.priority = priority.draw(random);
    job.user = user.draw(random);
    job.project = project.draw(random);
    job.qos = qos.draw(random);
    job.job_class = job_class.draw(random);
  }

  void set_duration(Submission& job, double seconds, Random& random) const {
    job.duration = to_span(seconds);
    job.estimate = estimate ? to_span(estimate->draw(random) * (estimate_is_factor ? seconds : 1)) : SimTime{0};
  }

  Sampler duration;
  LengthBiasedSampler running_duration;
  std::optional<Sampler> estimate;
  bool estimate_is_factor;
  LabelChoice priority;
  LabelChoice user;
  LabelChoice project;
  LabelChoice qos;
  LabelChoice job_class;
};

class DrawnPopulation final : public Population {
 public:
  DrawnPopulation(const MixEntry& entry, const WorkloadSettings& settings, const std::string& key, Catalog& catalog)
      : name_(entry.name),
        bursts_(entry.source.arrivals, key + ".arrivals"),
        similarity_(entry.source.arrivals.similarity) {
    const auto& sizes = entry.source.sizes;
    require_within(similarity_, 0, 0.999, key + ".arrivals.similarity");
    if (similarity_ > 0 && bursts_.has_single_jobs()) {
      catalog.notes.push_back(key + ".arrivals.similarity has no effect: it acts within bursts, so set burst_size too");
    }
    require_weights(
        sizes, [](const SizeClass& size) { return size.share; }, key + ".sizes");
    for (std::size_t place = 0; place < sizes.size(); ++place) {
      add_class(sizes[place], settings, sizes.size() == 1 ? key : fmt::format("{}.sizes[{}]", key, place), catalog);
    }
    if (kinds_.empty()) {
      throw InputError("none of the source's jobs asks for a GPU, so all are skipped",
                       {.key = key, .advice = "set workload.cpu_jobs to background or measure"});
    }
    weigh_kinds();
  }

  const std::vector<ShapeUse>& uses() const override { return uses_; }
  double mean_duration() const override { return mean_duration_; }

  std::unique_ptr<JobStream> stream(Seed seed) const override { return std::make_unique<Stream>(*this, seed); }

  Submission draw(Random& random) const override {
    return draw_job(kinds_[by_count_.draw(random)], &ClassTables::duration, random);
  }

  Submission draw_by_duration(Random& random) const override {
    return draw_job(kinds_[by_duration_.draw(random)], &ClassTables::running_duration, random);
  }

 private:
  /// One request of one size class.
  struct Kind {
    Submission job;  ///< All that its jobs have in common.
    int size_class;
  };

  /// Repeating a job changes no distribution: its run time moves to a nearby quantile, which stays uniform.
  /// Times, jobs and labels have a stream each, so that a change to one leaves the others as they were.
  class Stream final : public JobStream {
   public:
    Stream(const DrawnPopulation& population, Seed seed)
        : population_(population),
          times_(seed, "arrivals of " + population.name_),
          jobs_(seed, "jobs of " + population.name_),
          labels_(seed, "labels of " + population.name_),
          clock_(population.bursts_.start(times_)) {}

    void next(JobBatch& batch) override {
      for (int i = 0; i < JobBatch::size; ++i) {
        picks_[i].repeats = !population_.bursts_.advance(clock_, times_);
        batch.times[i] = clock_.time;
      }
      pick_jobs();
      for (int i = 0; i < JobBatch::size; ++i) make_job(picks_[i], batch.jobs[i]);
    }

   private:
    struct Pick {
      double quantile = 0;  ///< Of the run time.
      int kind = -1;
      bool repeats = false;
    };

    /// Works out both a new job and a repeat, since a branch between them could not be predicted.
    void pick_jobs() {
      constexpr double reach = 0.02;
      constexpr double below_one = 1 - 0x1p-53;
      int kind = picks_.back().kind;
      double quantile = picks_.back().quantile;
      if (kind < 0) picks_[0].repeats = false;
      for (Pick& pick : picks_) {
        const std::uint64_t bits = jobs_.bits();
        const bool repeats = pick.repeats & (share_of(bits >> 32) < population_.similarity_);
        const double fresh = jobs_.uniform();
        const double moved = std::abs(quantile + reach * (2 * fresh - 1));
        quantile = std::array{fresh, std::min(moved, (2 - moved) * below_one)}[repeats];
        kind = std::array{population_.by_count_.at(share_of(bits)), kind}[repeats];
        pick = {quantile, kind, repeats};
      }
    }

    /// The low 32 bits, as a number in [0, 1).
    static double share_of(std::uint64_t bits) { return static_cast<std::uint32_t>(bits) * 0x1p-32; }

    void make_job(const Pick& pick, Submission& job) {
      const Kind& kind = population_.kinds_[pick.kind];
      const ClassTables& tables = population_.classes_[kind.size_class];
      job = kind.job;
      if (population_.has_labels_) {
        if (!pick.repeats) tables.label(labelled_ = job, labels_);
        job = labelled_;
      }
      tables.set_duration(job, tables.duration.at(pick.quantile), labels_);
    }

    const DrawnPopulation& population_;
    Random times_;
    Random jobs_;
    Random labels_;
    Bursts::State clock_;
    std::array<Pick, JobBatch::size> picks_;
    Submission labelled_;
  };

  void add_class(const SizeClass& size, const WorkloadSettings& settings, const std::string& key, Catalog& catalog) {
    const bool timed = settings.mode != Mode::fill;
    const ClassTables& tables = classes_.emplace_back(size, key, catalog.names);
    if (timed && tables.duration.mean() < 1e-6) {
      throw InputError("the source's jobs take no time",
                       {.key = key + ".duration", .advice = "give them one, such as duration: {exponential: 1h}"});
    }
    has_labels_ = has_labels_ || tables.has_labels();
    const double seconds = timed ? tables.duration.mean_up_to(to_seconds(size.limit)) : 1;
    for (const auto& [request, weight] : requests_of(size, key)) {
      const double share = size.share * weight;
      const bool is_cpu_job = timed && request.gpus == 0;
      if (share == 0) continue;
      if (is_cpu_job && settings.cpu_jobs == CpuJobs::skip) {
        catalog.notes.push_back(key + ": jobs that ask for no GPU are not drawn (see workload.cpu_jobs)");
        continue;
      }
      Submission job{{.limit = size.limit, .shape = catalog.add(request), .type = size.type}};
      job.measured = !is_cpu_job || settings.cpu_jobs == CpuJobs::measure;
      kinds_.push_back({job, static_cast<int>(classes_.size()) - 1});
      uses_.push_back({job.shape, share, share * seconds});
    }
  }

  void weigh_kinds() {
    double total = 0;
    for (const ShapeUse& use : uses_) total += use.jobs;
    std::vector<double> class_means;
    class_means.reserve(classes_.size());
    for (const ClassTables& tables : classes_) class_means.push_back(tables.duration.mean());
    std::vector<double> counts;
    std::vector<double> durations;
    for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
      uses_[kind].jobs /= total;
      uses_[kind].seconds /= total;
      counts.push_back(uses_[kind].jobs);
      durations.push_back(counts.back() * class_means[kinds_[kind].size_class]);
      mean_duration_ += durations.back();
    }
    by_count_ = Chooser(counts);
    by_duration_ = Chooser(durations);
  }

  template <class Durations>
  Submission draw_job(const Kind& kind, Durations ClassTables::*durations, Random& random) const {
    const ClassTables& tables = classes_[kind.size_class];
    Submission job = kind.job;
    if (has_labels_) tables.label(job, random);
    tables.set_duration(job, (tables.*durations).draw(random), random);
    return job;
  }

  std::string name_;
  Bursts bursts_;
  double similarity_;
  bool has_labels_ = false;
  std::vector<ClassTables> classes_;
  std::vector<Kind> kinds_;
  std::vector<ShapeUse> uses_;  ///< One for each kind.
  Chooser by_count_;
  Chooser by_duration_;
  double mean_duration_ = 0;
};

}  // namespace

std::unique_ptr<Population> make_drawn_population(const MixEntry& entry, const WorkloadSettings& settings,
                                                  const std::string& key, Catalog& catalog) {
  return std::make_unique<DrawnPopulation>(entry, settings, key, catalog);
}

}  // namespace farm
