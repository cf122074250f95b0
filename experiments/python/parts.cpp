#include "experiments/python/parts.hpp"

#include <fmt/format.h>
#include <pybind11/stl.h>

#include <array>
#include <cmath>
#include <limits>
#include <set>
#include <utility>

#include "engine/effects/profiles/profiles.hpp"
#include "experiments/host/host.hpp"
#include "experiments/python/stepped_run.hpp"
#include "policies/order/drifting_order.hpp"

namespace farm::python {
namespace {

/// An object that any thread may copy and drop.
using Shared = std::shared_ptr<py::object>;

Shared shared(py::object object) {
  return {new py::object(std::move(object)), [](const py::object* dropped) {
            const py::gil_scoped_acquire lock;
            delete dropped;
          }};
}

py::dict options_object(const policies::Options& options) {
  py::dict values;
  for (const auto& [name, value] : options) {
    values[py::str(name)] = std::visit(
        [](const auto& held) {
          if constexpr (std::is_same_v<decltype(held), const SimTime&>) {
            return py::cast(to_seconds(held));
          } else {
            return py::cast(held);
          }
        },
        value);
  }
  return values;
}

const char* reason_word(StopReason reason) {
  constexpr std::array words{"finished", "killed", "preempted", "interrupted", "resized"};
  return words.at(static_cast<std::size_t>(reason));
}

/// One run's instance of a declared part. Its members need the interpreter's lock.
class Instance {
 public:
  Instance(const Shared& declared, const View& view, const policies::Options& options,
           std::unique_ptr<policies::Placement> placement = nullptr) {
    in_python([&] {
      // Whoever steps a run owns the process, and so its generators.
      if (!experiments::host().program.empty()) {
        seed_generators(view.stream("python " + declared->attr("kind").cast<std::string>()).bits());
      }
      const py::tuple made = declared->attr("make")(options_object(options));
      name_ = py::str(declared->attr("name"));
      call_ = shared(made[0]);
      hooks_ = shared(made[1]);
      session_.emplace(view, std::move(placement), !hooks_->is_none());
      view_ = shared(py::cast(ViewObject{session_->link()}));
    });
  }

  Session& session() { return *session_; }
  const std::string& name() const { return name_; }
  py::object job(JobId id) { return job_object(session_->link(), id); }

  /// Calls the part with these arguments and then the view.
  template <class... Arguments>
  py::object operator()(const Arguments&... arguments) {
    call_hooks();
    const std::array<PyObject*, sizeof...(arguments) + 1> all{arguments.ptr()..., view_->ptr()};
    PyObject* result = PyObject_Vectorcall(call_->ptr(), all.data(), all.size(), nullptr);
    if (result == nullptr) throw py::error_already_set();
    return py::reinterpret_steal<py::object>(result);
  }

  /// Hooks are called late, when the run's state is whole again and they can do no harm.
  void call_hooks() {
    if (session_->events().empty()) return;
    for (const Session::Event& event : std::exchange(session_->events(), {})) {
      const py::object hook = (*hooks_)[py::int_(static_cast<int>(event.kind))];
      if (hook.is_none()) continue;
      const bool is_stop = event.kind == Session::Event::Kind::stop;
      is_stop ? hook(job(event.job), *view_, reason_word(event.reason)) : hook(job(event.job), *view_);
    }
  }

 private:
  std::string name_;
  std::optional<Session> session_;
  Shared call_;
  Shared hooks_;  ///< None, or a hook or None for each kind of event.
  Shared view_;
};

double score_of(Instance& order, JobId job) {
  return in_python([&] {
    const py::object answer = order(order.job(job));
    const double score = PyFloat_AsDouble(answer.ptr());
    if (!std::isnan(score) && (score != -1 || PyErr_Occurred() == nullptr)) return score;
    PyErr_Clear();
    throw RunError(fmt::format("the order \"{}\" gave {} for job number {}, and must give one number", order.name(),
                               std::string(py::repr(answer)), job));
  });
}

class FixedOrder final : public policies::Order {
 public:
  FixedOrder(const Shared& declared, const View& view, const policies::Options& options)
      : instance_(declared, view, options) {}

 private:
  QueuePlace place_of(const View& /*view*/, JobId job) override {
    if (job >= std::ssize(keys_)) keys_.resize(2 * static_cast<std::size_t>(job) + 1);
    return {.key = keys_[job] = policies::key_of_score(score_of(instance_, job))};
  }
  policies::Priority priority_of(const View& /*view*/, JobId job) override { return {.key = keys_[job]}; }
  std::optional<int> key_slope() const override { return 0; }
  bool stands_still() const override { return true; }

  Instance instance_;
  std::vector<std::int64_t> keys_;  ///< By job, from when it last joined the queue.
};

class ChangingOrder final : public policies::DriftingOrder {
 public:
  ChangingOrder(const Shared& declared, const View& view, const policies::Options& options)
      : instance_(declared, view, options) {}

 private:
  double score(const View& /*view*/, JobId job) override { return score_of(instance_, job); }

  Instance instance_;
};

class ScoredPlacement final : public RankingPlacement {
 public:
  ScoredPlacement(const Shared& declared, const View& view, const policies::Options& options)
      : instance_(declared, view, options) {}

 private:
  std::vector<NodeId> rank(policies::Search& search, int wanted) override {
    std::vector<NodeId> nodes;
    for (const TypeId type : search.types()) {
      search.space().find_node(type, search.demand().gpus(), [&](NodeId node) {
        if (search.spot_on(node)) nodes.push_back(node);
        return false;
      });
    }
    if (std::ssize(nodes) < wanted) return {};
    std::ranges::sort(nodes);
    return in_python([&] {
      const py::object ranked = instance_(instance_.job(search.job()), nodes_object(search.view(), nodes),
                                          py::float_(to_gpus(search.demand().gpus())), py::bool_(wanted > 1));
      return ranked.cast<std::vector<NodeId>>();
    });
  }

  Instance instance_;
};

class WholePolicy final : public Policy {
 public:
  WholePolicy(const Shared& declared, const View& view, const policies::Options& options,
              const PlacementMaker& make_placement, bool resizes, bool tunes_batches)
      : instance_(declared, view, options, make_placement(view)) {
    view.setup().resizes_jobs = resizes;
    const Profiles* profiles = view.find<Profiles>();
    if (tunes_batches && profiles != nullptr) profiles->tune_batches(view.setup());
  }

 private:
  void decide(const View& /*view*/, Actions& actions) override {
    in_python([&] {
      instance_.call_hooks();
      instance_.session().begin_decision(&actions);
      instance_();
      instance_.session().begin_decision(nullptr);
      instance_.call_hooks();
    });
  }
  WaitReason why_waiting(const View& /*view*/, JobId job) override {
    const Limit* limit = instance_.session().limit_on(job);
    return limit == nullptr ? WaitReason{} : WaitReason{limit->name()};
  }

  Instance instance_;
};

template <class Kind, class Class, class... More>
policies::Maker<Kind> maker_of(const Shared& declared, const More&... more) {
  return [=](const View& view, const policies::Options& options) {
    return std::make_unique<Class>(declared, view, options, more...);
  };
}

policies::Option option_of(const py::handle& name, const py::handle& preset) {
  policies::Option option{.name = lasting(name), .meaning = "An option of a part in Python"};
  if (py::isinstance<py::bool_>(preset)) {
    option.preset = preset.cast<bool>();
  } else if (py::isinstance<py::str>(preset)) {
    option.preset = preset.cast<std::string>();
  } else if (py::hasattr(preset, "total_seconds")) {
    option.preset = from_seconds(preset.attr("total_seconds")().cast<double>());
  } else {
    option.preset = preset.cast<double>();
    if (py::isinstance<py::int_>(preset)) option.preset = preset.cast<std::int64_t>();
    option.least = -std::numeric_limits<double>::infinity();
  }
  return option;
}

}  // namespace

std::string_view lasting(const py::handle& text) {
  static std::set<std::string> texts;
  return *texts.insert(text.cast<std::string>()).first;
}

void seed_generators(std::uint64_t seed) { py::module_::import("farm.parts").attr("seed_generators")(seed); }

std::string traceback_of(const py::error_already_set& error) {
  const py::object trace = error.trace() ? error.trace() : py::none();
  return py::str(py::module_::import("farm.parts").attr("traceback_text")(error.value(), trace));
}

void add_parts(const py::iterable& declared, policies::Registry& registry) {
  for (const py::handle entry : declared) {
    const Shared held = shared(py::reinterpret_borrow<py::object>(entry));
    policies::Part part{.name = lasting(entry.attr("name")),
                        .summary = lasting(entry.attr("summary")),
                        .build = entry.attr("build").cast<std::string>()};
    for (const auto& [name, preset] : py::dict(entry.attr("options"))) part.options.push_back(option_of(name, preset));
    const auto kind = entry.attr("kind").cast<std::string>();
    if (kind == "placement") {
      part.make = maker_of<policies::Placement, ScoredPlacement>(held);
    } else if (kind == "policy") {
      part.make =
          maker_of<Policy, WholePolicy>(held, placement_named(py::str(entry.attr("placement")), registry),
                                        entry.attr("resizes").cast<bool>(), entry.attr("tunes_batches").cast<bool>());
    } else if (entry.attr("changes_with_time").cast<bool>()) {
      part.make = maker_of<policies::Order, ChangingOrder>(held);
    } else {
      part.make = maker_of<policies::Order, FixedOrder>(held);
    }
    registry.add(std::move(part));
  }
}

}  // namespace farm::python
