#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "analysis/statistics/question.hpp"
#include "experiments/replay/replayer.hpp"

namespace farm::experiments {

/// What is declared of a series or histogram, which its file does not hold.
analysis::ColumnTraits curve_traits(std::string_view name);

/// A results file, with what a comparison needs and the file does not hold: the traits of its metrics, short labels,
/// and figures from replays.
class StoredStudy {
 public:
  /// `folder` is as for a Replayer. Throws BadInput.
  StoredStudy(const std::filesystem::path& path, const policies::Registry& registry,
              std::optional<std::filesystem::path> folder);
  StoredStudy(const StoredStudy&) = delete;
  StoredStudy& operator=(const StoredStudy&) = delete;

  const analysis::ResultsFile& file() const { return file_; }
  const analysis::Cells& cells() const { return cells_; }
  Replayer& replayer() { return replayer_; }

  /// Tells the question why jobs were rejected, if a short replay shows it.
  /// Where the question's sides reject different jobs, measures them on those that all run, or tells the question why
  /// it cannot. This changes the figures of `cells`, so a study takes one question. Throws BadInput or UnknownName.
  void prepare_for(analysis::Question& question);

 private:
  analysis::ResultsFile file_;
  analysis::RunTable table_;
  analysis::Cells cells_;
  Replayer replayer_;
};

}  // namespace farm::experiments
