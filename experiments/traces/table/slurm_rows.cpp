#include "experiments/traces/table/slurm_rows.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "experiments/text/strings.hpp"

namespace farm::experiments::traces {

std::string slurm_delimiter(std::string_view line, std::span<const std::string_view> names) {
  constexpr std::size_t longest = 32;
  const auto is_letter = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  const auto is_word = [&](std::string_view cell) { return !cell.empty() && std::ranges::all_of(cell, is_letter); };
  if (!std::ranges::all_of(names, [&](auto name) { return line.find(name) != std::string_view::npos; })) return {};
  for (const std::string_view name : names) {
    const std::string_view after = line.substr(line.find(name) + name.size(), longest);
    for (std::size_t size = 1; size <= after.size(); ++size) {
      std::vector<std::string_view> cells;
      split_line(line, after.substr(0, size), cells);
      if (cells.back().empty()) cells.pop_back();
      const auto is_there = [&](std::string_view wanted) { return std::ranges::count(cells, wanted) > 0; };
      if (std::ranges::all_of(cells, is_word) && std::ranges::all_of(names, is_there)) {
        return std::string(after.substr(0, size));
      }
    }
  }
  return {};
}

FreeText::Look FreeText::look_of(std::string_view name) {
  constexpr auto columns = std::to_array<std::pair<Look, std::string_view>>(
      {{Look::free,
        "JobName SubmitLine Constraints Comment AdminComment SystemComment Extra WorkDir StdIn StdOut StdErr "
        "Container Licenses Reason"},
       {Look::id, "JobID JobIDRaw"},
       {Look::time, "Submit Eligible Start End"},
       {Look::span, "Elapsed Suspended CPUTime TotalCPU ExitCode"},
       {Look::limit, "Timelimit"},
       {Look::count, "ElapsedRaw NNodes NCPUS AllocCPUS AllocNodes ReqCPUS ReqNodes Priority UID GID CPUS Memory"},
       {Look::resources, "AllocTRES ReqTRES"}});
  for (const auto& [look, names] : columns) {
    for (const std::string& known : split(names, ' ')) {
      if (same_but_for_case(name, known)) return look;
    }
  }
  return name.empty() ? Look::nothing : Look::word;
}

bool FreeText::has_look(std::string_view cell, Look look) {
  if (look != Look::free && cell.find_first_of("\r\n") != std::string_view::npos) return false;
  cell = trimmed(cell);
  const bool is_numeric = !cell.empty() && is_digit(cell[0]);
  const bool is_setting = cell.find('=') != std::string_view::npos;
  switch (look) {
    case Look::free:
    case Look::word: return true;
    case Look::nothing: return cell.empty();
    case Look::id:  // Such as 7, 7_2, 7_[1-9%2], 7+1 and 7.batch.
      return is_numeric && std::ranges::all_of(cell.substr(0, cell.find_first_of(".[")),
                                               [](char each) { return is_digit(each) || each == '_' || each == '+'; });
    case Look::time:
      return cell == "Unknown" || cell == "None" || (!is_setting && std::ranges::count_if(cell, is_digit) >= 8);
    case Look::span: return is_numeric && holds_only(cell, "0123456789:.-");
    case Look::limit:
      return holds_only(cell, "0123456789:.-") || cell == "UNLIMITED" || cell == "Partition_Limit" || cell == "INVALID";
    case Look::count: return holds_only(cell, "0123456789.KM+");
    case Look::resources:
      return cell.empty() || cell.find("cpu=") != std::string_view::npos ||
             cell.find("node=") != std::string_view::npos || cell.find("gres/") != std::string_view::npos;
  }
  return false;
}

FreeText::FreeText(const std::vector<std::string>& names, std::string_view separator)
    : first_name_(names[0]), separator_(separator) {
  for (const std::string& name : names) looks_.push_back(look_of(name));
  // A node's Reason is typed by an administrator, but a job's is one of Slurm's own words.
  for (std::size_t column = 0; column < names.size() && std::ranges::count(looks_, Look::id) > 0; ++column) {
    if (same_but_for_case(names[column], "Reason")) looks_[column] = Look::word;
  }
  const auto is_submit_line = [](const std::string& name) { return same_but_for_case(name, "SubmitLine"); };
  submit_line_ = std::ranges::find_if(names, is_submit_line) - names.begin();
  first_free_ = std::ranges::find(looks_, Look::free) - looks_.begin();
  while (telling_ < first_free_ && looks_[telling_] != Look::id && looks_[telling_] != Look::time) ++telling_;
}

bool FreeText::opens_row(std::string_view line) const {
  if (line.starts_with(first_name_ + separator_)) return true;
  for (std::size_t column = 0;; ++column) {
    const std::size_t stop = line.find(separator_);
    if (stop == std::string_view::npos) return false;
    if (column == telling_) return stop > 0 && has_look(line.substr(0, stop), looks_[column]);
    line.remove_prefix(stop + separator_.size());
  }
}

std::vector<std::size_t> FreeText::fit(Cells cells, std::vector<Look> looks, bool from_left) {
  if (cells.size() < looks.size()) return {};
  if (!from_left) std::ranges::reverse(looks);
  if (!from_left) std::ranges::reverse(cells);
  const std::size_t surplus = cells.size() - looks.size();
  // Each run of columns between free ones is shifted by the surplus cells that the free text before it holds.
  std::vector<std::size_t> shifts(looks.size());
  for (std::size_t first = 0, last = 0, shift = 0; first < looks.size(); first = last + 1) {
    last = std::find(looks.begin() + static_cast<std::ptrdiff_t>(first), looks.end(), Look::free) - looks.begin();
    if (first == last) continue;
    const auto run = std::span(looks).subspan(first, last - first);
    if (last == looks.size()) shift = surplus;
    while (!std::ranges::equal(std::span(cells).subspan(first + shift, run.size()), run, has_look)) {
      if (first == 0 || ++shift > surplus) return {};
    }
    std::ranges::fill(std::span(shifts).subspan(first, run.size()), from_left ? shift : surplus - shift);
  }
  if (!from_left) std::ranges::reverse(shifts);
  if (!from_left) std::ranges::reverse(looks);
  std::vector<std::size_t> starts(looks.size() + 1, cells.size());
  for (std::size_t column = looks.size(); column-- > 0;) starts[column] = column + shifts[column];
  for (std::size_t column = looks.size(); column-- > 0;) {
    if (looks[column] != Look::free) continue;
    const bool follows_free = column > 0 && looks[column - 1] == Look::free;
    starts[column] = follows_free ? starts[column + 1] - 1 : column == 0 ? 0 : starts[column - 1] + 1;
  }
  return starts;
}

std::vector<std::size_t> FreeText::fit_at_command(const Cells& cells) const {
  if (submit_line_ == looks_.size()) return {};
  const auto is_command = [](std::string_view cell) {
    const std::string_view program = cell.substr(0, cell.find(' '));
    return program.ends_with("sbatch") || program.ends_with("srun") || program.ends_with("salloc");
  };
  const auto sole_fit = [](const Cells& some, const std::vector<Look>& looks) {
    const auto starts = fit(some, looks, true);
    const bool takes_all = some.size() == looks.size() || std::ranges::count(looks, Look::free) > 0;
    return takes_all && starts == fit(some, looks, false) ? starts : std::vector<std::size_t>{};
  };
  const auto column = looks_.begin() + static_cast<std::ptrdiff_t>(submit_line_);
  if (std::ranges::none_of(cells, is_command)) {
    std::vector<Look> looks = looks_;
    looks[submit_line_] = Look::nothing;
    return sole_fit(cells, looks);
  }
  for (auto cell = cells.begin(); cell != cells.end(); ++cell) {
    if (!is_command(*cell)) continue;
    std::vector<std::size_t> starts = sole_fit({cells.begin(), cell}, {looks_.begin(), column});
    const std::vector<std::size_t> rest = sole_fit({cell, cells.end()}, {column, looks_.end()});
    if (starts.empty() || rest.empty()) continue;
    starts.pop_back();
    for (const std::size_t start : rest) starts.push_back(start + (cell - cells.begin()));
    return starts;
  }
  return {};
}

bool FreeText::mend(RowSplitter& row, std::string_view& text) const {
  constexpr int most_lines = 1000;
  const bool can_tell = telling_ < first_free_;
  const auto is_whole = [&](const Cells& cells, std::string_view rest) {
    const bool is_wide = cells.size() >= looks_.size();
    if (rest.empty() || !can_tell) return rest.empty() || is_wide;
    const std::string_view next = take_line(rest);
    return opens_row(next) || (is_wide && looks_.back() != Look::free && !fit(cells, looks_, true).empty());
  };
  if (row.cells.size() == looks_.size() && is_whole(row.cells, text)) return true;
  const std::string_view line(row.cells.front().begin(), row.cells.back().end());
  if (trimmed(line).empty() || (can_tell && !opens_row(line))) return true;

  Cells cells = row.cells;
  std::string_view rest = text;
  int lines = 1;
  for (; lines < most_lines && !is_whole(cells, rest); ++lines) {
    const std::size_t torn = cells.size() - 1;
    const std::string_view head = cells.back();
    cells.pop_back();
    split_line(take_line(rest), separator_, cells);
    cells[torn] = {head.begin(), cells[torn].end()};
  }
  // A row that was cut short must not pass for the free text of its neighbour.
  const auto is_timestamp = [](std::string_view cell) {
    return cell.size() == 19 && cell[10] == 'T' && cell[4] == '-';
  };
  if (lines > 1 && std::ranges::count_if(cells, is_timestamp) > std::ranges::count(looks_, Look::time)) return true;
  auto starts = fit_at_command(cells);
  if (starts.empty()) {
    starts = fit(cells, looks_, true);
    if (starts.empty()) return true;
    if (starts != fit(cells, looks_, false)) return false;
  }
  row.cells.clear();
  for (std::size_t column = 0; column < looks_.size(); ++column) {
    row.cells.emplace_back(cells[starts[column]].begin(), cells[starts[column + 1] - 1].end());
  }
  row.lines = lines;
  text = rest;
  return true;
}

}  // namespace farm::experiments::traces
