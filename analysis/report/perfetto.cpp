#include "analysis/report/perfetto.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <queue>
#include <utility>

#include "analysis/report/json_values.hpp"

namespace farm::analysis {
namespace {

using namespace json_values;

/// Slices of one track may not overlap, so each takes one that is free. They must come by start.
class Tracks {
 public:
  int take(Microseconds from, Microseconds to) {
    for (; !busy_.empty() && busy_.top().first <= from; busy_.pop()) free_.push(busy_.top().second);
    if (free_.empty()) free_.push(static_cast<int>(busy_.size()));
    const int track = free_.top();
    free_.pop();
    busy_.emplace(to, track);
    return track;
  }

 private:
  template <class Item>
  using LeastFirst = std::priority_queue<Item, std::vector<Item>, std::greater<>>;

  LeastFirst<std::pair<Microseconds, int>> busy_;
  LeastFirst<int> free_;
};

class TraceWriter {
 public:
  TraceWriter(const Schedule& schedule, const std::function<void(std::string_view)>& write)
      : schedule_(schedule), write_(write) {}

  void write_all() {
    name_process(queue_process, "Queue");
    write_attempts();
    write_waits();
    for (const auto& [counter, changes] : counters_) {
      std::int64_t level = 0;
      for (const auto& [time, change] : changes) {
        level += change;
        emit({{"ph", "C"},
              {"pid", queue_process},
              {"name", counter.first},
              {"ts", time},
              {"args", {{counter.second, static_cast<double>(level) / whole_device}}}});
      }
    }
    write_(text_ + "\n]}\n");
  }

 private:
  /// Perfetto titles a counter's track with both words: the event's name, and its argument's.
  using Counter = std::pair<std::string, std::string>;

  static constexpr int queue_process = 1;
  static constexpr int first_node_process = 2;
  /// Past this many slices, a range of whole nodes gets one, on its first node.
  static constexpr std::int64_t most_slices = 1'000'000;

  void emit(const Json& event) {
    text_ += std::exchange(separator_, ",\n") + text_of(event);
    if (text_.size() > 1 << 20) write_(std::exchange(text_, {}));
  }

  void name_process(int process, const std::string& name) {
    emit({{"ph", "M"}, {"pid", process}, {"name", "process_name"}, {"args", {{"name", name}}}});
  }

  void slice(int process, Microseconds from, Microseconds to, const std::string& name, const Json& details) {
    // Perfetto knows a thread by its number alone, so no two processes may share one.
    const int track = tracks_[process].take(from, to);
    const auto [entry, is_new] = threads_.try_emplace({process, track}, first_thread_ + threads_.size());
    const int thread = entry->second;
    if (is_new) {
      emit({{"ph", "M"},
            {"pid", process},
            {"tid", thread},
            {"name", "thread_name"},
            {"args", {{"name", process == queue_process ? "waits" : "jobs"}}}});
    }
    emit({{"ph", "X"},
          {"pid", process},
          {"tid", thread},
          {"name", name},
          {"ts", from},
          {"dur", to - from},
          {"args", details}});
  }

  void count(const Counter& counter, Microseconds from, Microseconds to, std::int64_t thousandths) {
    counters_[counter][from] += thousandths;
    counters_[counter][to] -= thousandths;
  }

  void write_attempts() {
    std::int64_t slices = 0;
    for (const Schedule::Hold& hold : schedule_.holds) slices += hold.nodes;
    constexpr std::array outage_names{"failed", "in downtime", "kept by owner"};
    for (const Schedule::Hold& hold : schedule_.holds) {
      const Schedule::Attempt& attempt = schedule_.attempts[hold.attempt];
      const bool is_down = attempt.job == nobody;
      const std::string down = outage_names[static_cast<int>(attempt.outage)];
      Json details{{"first_device", hold.device}, {"devices", hold.devices * hold.share / double{whole_device}}};
      if (!is_down) details["project"] = schedule_.jobs[attempt.job].project;
      if (slices > most_slices) details["nodes"] = hold.nodes;
      for (int node = hold.node; node < hold.node + (slices > most_slices ? 1 : hold.nodes); ++node) {
        if (!tracks_.contains(first_node_process + node))
          name_process(first_node_process + node, fmt::format("Node {}", node));
        slice(first_node_process + node, attempt.from, attempt.to,
              is_down ? down : "job " + schedule_.jobs[attempt.job].id, details);
      }
      count({schedule_.group_of(hold.node).is_npu ? "NPUs" : "GPUs", is_down ? down : "held"}, attempt.from, attempt.to,
            std::int64_t{hold.nodes} * hold.devices * hold.share);
    }
  }

  void write_waits() {
    std::vector<const Schedule::Wait*> waits;
    waits.reserve(schedule_.waits.size());
    for (const Schedule::Wait& wait : schedule_.waits) waits.push_back(&wait);
    std::ranges::stable_sort(waits, {}, &Schedule::Wait::from);
    for (const Schedule::Wait* wait : waits) {
      Json seconds = Json::object();
      for (std::size_t cause = 0; cause < wait->by_cause.size(); ++cause) {
        if (wait->by_cause[cause] > 0) seconds[schedule_.causes[cause].name] = seconds_of(wait->by_cause[cause]);
      }
      slice(queue_process, wait->from, wait->to, "job " + schedule_.jobs[wait->job].id, {{"seconds", seconds}});
      count({"Jobs", "waiting"}, wait->from, wait->to, whole_device);
    }
  }

  const Schedule& schedule_;
  const std::function<void(std::string_view)>& write_;
  int first_thread_ = first_node_process + schedule_.nodes.back().first + schedule_.nodes.back().count;
  std::string text_ = "{\"traceEvents\": [\n";
  const char* separator_ = "";
  std::map<int, Tracks> tracks_;
  std::map<std::pair<int, int>, int> threads_;
  std::map<Counter, std::map<Microseconds, std::int64_t>> counters_;  ///< Changes, in thousandths.
};

}  // namespace

void write_perfetto(const Schedule& schedule, const std::function<void(std::string_view)>& write) {
  TraceWriter(schedule, write).write_all();
}

}  // namespace farm::analysis
