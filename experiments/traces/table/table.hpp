#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "experiments/traces/table/row_splitter.hpp"
#include "experiments/traces/table/slurm_rows.hpp"
#include "experiments/traces/table/text_stream.hpp"

namespace farm::experiments::traces {

/// The names of a table's columns, and where its rows begin.
struct Header {
  std::vector<std::string> names;
  Dialect dialect;
  std::int64_t line = 1;
  std::size_t offset = 0;             ///< Of the line, in `Table::beginning`.
  bool allows_further_cells = false;  ///< A row may go on past the named columns.
  std::string_view slurm_advice;      ///< As in its TableLayout.
};

/// The rows of a text file, read once from top to bottom in constant memory.
class Table {
 public:
  static constexpr std::size_t longest_row = 256 << 10;

  /// `most_lines` may follow the header.
  Table(const std::filesystem::path& path, std::int64_t most_lines);

  const std::string& name() const { return name_; }
  /// The start of the text, enough to find a header in. Valid until the first row is read.
  std::string_view beginning() const { return rest_; }
  /// For a file that is not a table: the text after that which `beginning` or this last gave. Empty at the end.
  std::string_view next_block();
  /// Goes on with this text in place of the file's.
  void replace_text(std::string text);

  void start(Header header);
  const Header& header() const { return header_; }

  /// Moves to the next row, past empty rows, comments and the header or repeats of it. False at the end.
  bool next();
  std::string_view cell(int column) const { return row_.cells[column]; }
  std::int64_t line() const { return line_; }
  /// About what share of the text has been read; 1 if there is no telling.
  double share_read() const;

  /// Throws an InputError about the current row, or about the header before the first row.
  [[noreturn]] void fail(const std::string& found, const std::string& advice = {}) const;

 private:
  void refill();
  void check_length();
  void count_ahead() const;
  [[noreturn]] void refuse_length() const;
  void take_row();
  bool take_resaved_row();
  bool is_data();

  std::string name_;
  std::int64_t most_lines_;
  std::int64_t next_check_ = 64;  ///< Of the length, in lines below the header.
  bool may_count_ahead_;
  TextStream stream_;
  bool has_more_ = true;  ///< In the stream.
  std::string buffer_;
  std::string_view rest_;  ///< The end of the buffer, from the next row on.
  Header header_;
  FreeText free_text_;
  RowSplitter row_;
  std::size_t width_ = 0;  ///< The cells in the first row.
  std::int64_t line_ = 1;
  std::int64_t next_line_ = 1;
};

}  // namespace farm::experiments::traces
