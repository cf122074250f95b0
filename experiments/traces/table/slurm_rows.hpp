#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "experiments/traces/table/row_splitter.hpp"

// The rows that sacct and sinfo print. They quote nothing, not even what users typed.
namespace farm::experiments::traces {

/// The delimiter, of any length, in a header of Slurm's that has all these names. Empty if the line is no such header.
std::string slurm_delimiter(std::string_view line, std::span<const std::string_view> names);

/// Puts together the rows that a separator or a line break in free text, such as a JobName, has torn.
///
/// Times, ids and lists of resources have a look of their own, which shows where each stretch of free text ends. Of
/// neighbouring columns of free text, the first gets all the separators.
class FreeText {
 public:
  FreeText() = default;
  FreeText(const std::vector<std::string>& names, std::string_view separator);

  /// Mends the row just taken from `text`, and takes its further lines. A row that fits the columns in no way is left
  /// as it is. False for one that fits them in several ways.
  bool mend(RowSplitter& row, std::string_view& text) const;
  bool exists() const { return first_free_ < looks_.size(); }

 private:
  enum class Look : std::uint8_t { free, word, nothing, id, time, span, limit, count, resources };
  using Cells = std::vector<std::string_view>;

  static Look look_of(std::string_view name);
  static bool has_look(std::string_view cell, Look look);
  bool opens_row(std::string_view line) const;
  /// For each column, the first of its cells; empty if there is no fit. `from_left` puts them as far left as they go.
  static std::vector<std::size_t> fit(Cells cells, std::vector<Look> looks, bool from_left);
  /// The same, given that SubmitLine opens with sbatch, srun or salloc, or is empty. Empty unless just one fit is left.
  std::vector<std::size_t> fit_at_command(const Cells& cells) const;

  std::vector<Look> looks_;
  std::string first_name_, separator_;
  std::size_t first_free_ = 0;
  std::size_t submit_line_ = 0;  ///< Its column, or else the number of columns.
  std::size_t telling_ = 0;      ///< The first column by whose look a row's start is known; `first_free_` if none is.
};

}  // namespace farm::experiments::traces
