#include "experiments/traces/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/model/errors.hpp"
#include "experiments/text/strings.hpp"

namespace farm::experiments::traces {
namespace {

constexpr std::size_t buffer_size = 4 * Table::longest_row;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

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
    : name_(path.string()),
      most_lines_(most_lines),
      may_count_ahead_(!is_pipe_or_device(path)),
      stream_(path),
      buffer_(buffer_size + 1 + RowSplitter::padding, '\0') {
  at_ = end_ = buffer_.data();
  refill();
  at_ = without_byte_order_mark(beginning()).data();
  if (beginning().substr(0, 64).find('\0') != std::string_view::npos) {
    throw InputError("this is not UTF-8 text; it may be UTF-16, a spreadsheet, Parquet or a compressed member",
                     {.place = name_, .advice = "save it as CSV in UTF-8"});
  }
}

void Table::end_text_at(std::size_t size) {
  buffer_[size] = '\n';
  at_ = buffer_.data();
  end_ = at_ + size;
}

void Table::refill() {
  const std::size_t kept = end_ - at_;
  std::memmove(buffer_.data(), at_, kept);
  const std::size_t added = stream_->read({buffer_.data() + kept, buffer_size - kept});
  bytes_read_ += static_cast<double>(added);
  if (kept + added < buffer_size) stream_.reset();
  end_text_at(kept + added);
}

std::string_view Table::next_block() {
  at_ = end_;
  if (stream_) refill();
  return beginning();
}

void Table::replace_text(std::string text) {
  const std::size_t size = text.size();
  stream_.reset();
  buffer_ = std::move(text);
  buffer_.resize(size + 1 + RowSplitter::padding);
  end_text_at(size);
}

void Table::start(Header header) {
  header_ = std::move(header);
  for (int letter = '0'; letter <= 'z'; ++letter)
    opens_only_data_[letter] = letter != ';' && letter != header_.names[0][0];
  at_ += header_.offset;
  line_ = next_line_ = header_.line;
}

bool Table::next() {
  for (;;) {
    if (stream_ && static_cast<std::size_t>(end_ - at_) < longest_row) refill();
    if (at_ >= end_) break;
    line_ = next_line_;
    if (line_ - header_.line > next_check_) check_length();
    const char* after = row_.split(at_, end_, header_.dialect);
    if (after == nullptr) fail("a quote is not closed where its cell ends", "write a quote inside a quoted cell twice");
    if (static_cast<std::size_t>(after - at_) >= longest_row) {
      fail(fmt::format("the row is over the limit of {} KiB", longest_row >> 10));
    }
    at_ = after;
    next_line_ += row_.lines();
    if (is_surely_data() || is_data()) return true;
  }
  return false;
}

// A file that may be past a limit is counted through first, so that its rows never fill the memory.
void Table::check_length() {
  const std::int64_t lines = line_ - header_.line;
  if (lines > most_lines_) refuse_length();
  next_check_ = std::min(2 * lines, most_lines_);
  const bool seems_long = static_cast<double>(2 * lines) / share_read() > static_cast<double>(most_lines_);
  if (stream_ && (seems_long || stream_->looks_like_a_bomb()) && std::exchange(may_count_ahead_, false)) count_ahead();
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

// A quick test that nearly every row passes. Totals are looked for only near the end.
bool Table::is_surely_data() const {
  const auto cells = row_.cells();
  return cells.size() == width_ && width_ == header_.names.size() && !cells[0].empty() &&
         opens_only_data_[static_cast<unsigned char>(cells[0][0])] && (stream_ || end_ - at_ > 1024);
}

bool Table::is_data() {
  const auto cells = row_.cells();
  const auto& names = header_.names;
  if (std::ranges::all_of(cells, is_empty_cell)) return false;
  const std::string_view first = trimmed(without_byte_order_mark(cells[0]));
  const auto is_name = [](std::string_view cell, const std::string& name) { return trimmed(cell) == name; };
  if (first == names[0] && std::ranges::equal(cells.subspan(1), std::span(names).subspan(1), is_name)) return false;
  if (first.starts_with(';') && header_.dialect.separator == ' ') return false;
  if (header_.allows_further_cells && cells.size() > names.size() && !first.starts_with('#')) return true;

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
         cells.size() < named ? "add the missing cells, or remove the row"
                              : "a cell that holds the separator needs quotes; numbers take a decimal point");
  }
  if (width_ == 0) width_ = cells.size();
  if (labels_totals(first) && !stream_ && std::all_of(std::min(at_, end_), end_, [&](char letter) {
        return is_blank(letter) || letter == header_.dialect.separator;
      })) {
    fail("the last row holds totals", "remove it");
  }
  return true;
}

double Table::share_read() const {
  const double taken = bytes_read_ - static_cast<double>(end_ - at_);
  return std::clamp(taken / std::max(1.0, stream_ ? stream_->expected_size() : bytes_read_), 1e-9, 1.0);
}

void Table::fail(const std::string& found, const std::string& advice) const {
  throw InputError(found, {.place = fmt::format("{}:{}", name_, line_), .advice = advice});
}

}  // namespace farm::experiments::traces
