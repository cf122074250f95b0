#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/text/standings.hpp"

namespace farm::analysis {

/// "a, b and c". Past `most` items, "a, b and 3 more".
std::string in_prose(std::vector<std::string> items, std::size_t most, std::string_view joint = "and");

/// The parts of sentences about one comparison, which must outlive this. A part that follows a word starts with its
/// own space or comma, and is empty if there is nothing to say.
class Phrases {
 public:
  explicit Phrases(const Comparison& comparison);

  /// "mean wait".
  const std::string& metric() const { return metric_; }
  /// Numbers say little without their key: "interval 4h".
  std::string named(const std::string& labels) const;
  /// " at load 0.8 and 0.9" if the scenarios are just those with some values of one key, or else how many they are.
  std::string where(const Meetings& some) const;

  /// "7.76 min to 2.10 h": the range of the sides' means.
  std::string means(const Meetings& some) const;
  /// " (7.76 min against 99.7 min at load 0.7)": a side's mean and its baseline's, where they differ most.
  std::string example(const Meetings& some) const;
  /// " by 71.0% to 92.2%", of meetings with one verdict.
  std::string by_how_much(const Meetings& some) const;
  /// The same in full: ": mean wait is 71.0% to 92.2% lower, most at load 0.7 (95% interval 91.6% to 92.8%)".
  std::string change_in_full(const Meetings& some) const;
  /// ", but worse on longest wait (up to 3.3x) in all 9 scenarios", of meetings with one verdict.
  std::string caveats(const Meetings& some, std::size_t most_named) const;

 private:
  /// The meetings whose changes can be ranked, smallest first, and the conditions under which there are such.
  struct Ranked {
    Meetings meetings;
    std::vector<std::string> limits;
  };

  Ranked ranked(Meetings some) const;
  /// By the keys that tell it from other scenarios.
  std::string at(const ComparedScenario& scenario) const;
  /// The size of a change, without its direction.
  std::string size_of(const Contrast& contrast, double change) const;
  std::string range_of(const Ranked& changes) const;

  const Comparison& comparison_;
  std::string metric_;
};

/// A guard metric that speaks against some meetings' verdict.
struct Caveat {
  const GuardChange* largest;
  Meetings meetings;
};

/// Each metric once.
std::vector<Caveat> caveats_in(const Meetings& some);

}  // namespace farm::analysis
