#include "experiments/traces/table/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "engine/model/errors.hpp"
#include "experiments/text/strings.hpp"

namespace farm::experiments::traces {
namespace {

constexpr std::size_t buffer_size = 4 * Table::longest_row;
bool is_pipe_or_device(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_other(path, ignored);
}

bool is_empty_cell(std::string_view cell) { return trimmed(cell).empty(); }

bool labels_totals(std::string_view cell) {
  return same_but_for_case(cell, "total") || same_but_for_case(cell, "totals") || same_but_for_case(cell, "sum") ||
         same_but_for_case(cell, "grand total");
}

}  // namespace

Table::Table(const std::filesystem::path& path, std::int64_t most_lines)
    : name_(path.string()), most_lines_(most_lines), may_count_ahead_(!is_pipe_or_device(path)), stream_(path) {
  refill();
}

void Table::refill() {
  buffer_.erase(0, buffer_.size() - rest_.size());
  while (has_more_ && buffer_.size() < buffer_size) has_more_ = stream_.append_to(buffer_);
  rest_ = buffer_;
}

std::string_view Table::next_block() {
  rest_ = {};
  refill();
  return rest_;
}

void Table::replace_text(std::string text) {
  has_more_ = false;
  buffer_ = std::move(text);
  rest_ = buffer_;
}

void Table::start(Header header) {
  header_ = std::move(header);
  const std::string_view separator = header_.dialect.between_cells();
  // Slurm's own lists hold commas, and its aligned output spaces, so with those nothing shows where free text ends.
  if (!header_.slurm_advice.empty() && separator != "," && separator != " ") free_text_ = {header_.names, separator};
  rest_.remove_prefix(header_.offset);
  line_ = next_line_ = header_.line;
}

bool Table::next() {
  for (;;) {
    if (has_more_ && rest_.size() < longest_row) refill();
    if (rest_.empty()) return false;
    line_ = next_line_;
    if (line_ - header_.line > next_check_) check_length();
    take_row();
    if (!is_data()) continue;
    // A spreadsheet that cut Slurm's lines at their commas has filled them all up to one length.
    if (!header_.slurm_advice.empty() && header_.names.back().ends_with(',')) {
      while (row_.cells.back().ends_with(',')) row_.cells.back().remove_suffix(1);
    }
    return true;
  }
}

// Slurm quotes nothing, but a spreadsheet that saves its output again quotes cells, or the whole line as one.
bool Table::take_resaved_row() {
  const Dialect& dialect = header_.dialect;
  if (header_.slurm_advice.empty() || dialect.has_quotes || dialect.between_cells() != "|") return false;
  std::string_view rest = rest_;
  if (take_line(rest).find('"') == std::string_view::npos) return false;
  rest = rest_;
  if (!row_.take_row(rest, {'|'}) || row_.lines > 1 || !row_.had_quotes) return false;
  if (const std::string_view line = row_.cells[0]; row_.cells.size() == 1) {
    row_.cells.clear();
    split_line(line, "|", row_.cells);
  }
  if (row_.cells.size() != header_.names.size()) return false;
  rest_ = rest;
  return true;
}

void Table::take_row() {
  const std::size_t before = rest_.size();
  if (!take_resaved_row() && !row_.take_row(rest_, header_.dialect)) {
    fail("a quote is not closed where its cell ends", "write a quote inside a quoted cell twice");
  }
  if (free_text_.exists() && !row_.had_quotes && !free_text_.mend(row_, rest_)) {
    fail("free text in the row holds the separator, and the cells can be told apart in more than one way",
         std::string(header_.slurm_advice));
  }
  if (before - rest_.size() >= longest_row) fail(fmt::format("the row is over the limit of {} KiB", longest_row >> 10));
  next_line_ += row_.lines;
}

// A file that may be past a limit is counted through first, so that its rows never fill the memory.
void Table::check_length() {
  const std::int64_t lines = line_ - header_.line;
  if (lines > most_lines_) refuse_length();
  next_check_ = std::min(2 * lines, most_lines_);
  const bool seems_long = static_cast<double>(2 * lines) / share_read() > static_cast<double>(most_lines_);
  if (has_more_ && (seems_long || stream_.looks_like_a_bomb()) && std::exchange(may_count_ahead_, false)) count_ahead();
}

void Table::count_ahead() const {
  const char line_end = std::ranges::count(beginning(), '\n') > 0 ? '\n' : '\r';
  ByteStream again(name_);
  std::string block(buffer_size, '\0');
  std::int64_t lines = 0;
  while (const std::size_t size = again.read(block)) {
    lines += std::count(block.data(), block.data() + size, line_end);
    if (lines - header_.line > most_lines_) refuse_length();
  }
}

void Table::refuse_length() const {
  throw InputError(fmt::format("the file is over the limit of {} lines", most_lines_),
                   {.place = name_, .advice = "give farm a part of it"});
}

bool Table::is_data() {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  const std::span cells(row_.cells);
  const auto& names = header_.names;
  if (std::ranges::all_of(cells, is_empty_cell)) return false;
  // Files that were joined each bring their own mark.
  if (cells[0].starts_with(byte_order_mark)) cells[0].remove_prefix(byte_order_mark.size());
  const std::string_view first = trimmed(cells[0]);
  const auto is_name = [](std::string_view cell, const std::string& name) { return trimmed(cell) == name; };
  if (first == names[0] && std::ranges::equal(cells.subspan(1), std::span(names).subspan(1), is_name)) return false;
  if (first.starts_with(';') && header_.dialect.separator == ' ') return false;
  if (header_.allows_further_cells && cells.size() > names.size() && !first.starts_with('#')) return true;
  if (cells.size() == width_ && width_ == names.size() && has_more_) return true;

  // Rows may all end in more separators than the header, or in fewer. Only some doing so is a sign of shifted cells.
  const auto last_name = std::find_if_not(names.rbegin(), names.rend(), is_empty_cell);
  const auto named = static_cast<std::size_t>(names.rend() - last_name);
  const bool has_too_many = !std::ranges::all_of(cells.subspan(std::min(names.size(), cells.size())), is_empty_cell);
  const bool is_uneven = width_ > 0 && cells.size() != width_ && std::max(cells.size(), width_) > names.size();
  if (cells.size() < named || has_too_many || is_uneven) {
    if (first.starts_with('#') || first.starts_with("```")) return false;
    const bool first_is_odd = is_uneven && width_ > names.size();
    fail(fmt::format("the row has {} cells, but the {} has {}", cells.size(), first_is_odd ? "first row" : "header",
                     first_is_odd ? width_ : named),
         !header_.slurm_advice.empty() ? std::string(header_.slurm_advice)
         : cells.size() < named        ? "add the missing cells, or remove the row"
                                       : "a cell that holds the separator needs quotes; numbers take a decimal point");
  }
  if (width_ == 0) width_ = cells.size();
  if (labels_totals(first) && !has_more_ && std::ranges::all_of(rest_, [&](char letter) {
        return is_blank(letter) || letter == header_.dialect.separator;
      })) {
    fail("the last row holds totals", "remove it");
  }
  return true;
}

double Table::share_read() const {
  const double given = stream_.size_given();
  const double taken = given - static_cast<double>(rest_.size());
  return std::clamp(taken / std::max(1.0, has_more_ ? stream_.expected_size() : given), 1e-9, 1.0);
}

void Table::fail(const std::string& found, const std::string& advice) const {
  throw InputError(found, {.place = fmt::format("{}:{}", name_, line_), .advice = advice});
}

}  // namespace farm::experiments::traces
