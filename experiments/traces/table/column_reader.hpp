#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/model/units.hpp"
#include "experiments/text/strings.hpp"
#include "experiments/traces/table/table.hpp"

namespace farm::experiments::traces {

/// What a field's cells hold, which decides the units that it takes.
enum class Kind : std::uint8_t { text, number, amount, span, moment, memory };

/// What a log's moments are written as. One log keeps to one.
enum class Clock : std::uint8_t { unknown, numbers, local_dates, zoned_dates };

/// How the cells of one table are spelled.
struct Spelling {
  char decimal_mark = '.';
  std::string date_format;
  bool as_slurm = false;         ///< Spans such as "30:00" and "1-12" have Slurm's meaning.
  bool allows_negative = false;  ///< Negative numbers mark what is unknown, and are no fault.
  Clock clock = Clock::unknown;
};

/// The size of a unit in microseconds, bytes or whole things; nothing if `kind` has no such unit.
std::optional<double> unit_size(Kind kind, std::string_view unit);

/// Whether a number could be like "1.234" or "12.345.678,9", with points between its thousands.
bool has_thousands_points(std::string_view number);

/// Reads one cell of the table's current row, or a constant. Each reading gives nothing for an empty cell or a word
/// such as "n/a", and throws InputError for any other text that is not what is asked for.
class ColumnReader {
 public:
  ColumnReader(const Table& table, Spelling& spelling) : table_(&table), spelling_(&spelling) {}

  int index = -1;     ///< In the table; without one, every row holds the constant.
  std::string field;  ///< farm's name for it, if it has one.
  std::optional<double> unit;

  void set_constant(std::string_view text) { constant_ = trimmed(text); }
  bool exists() const { return index >= 0 || !cell().empty(); }
  std::string_view text() const { return trimmed(cell()); }
  /// The text, without the apostrophe that keeps a spreadsheet from taking it for a formula.
  std::string_view name() const {
    const std::string_view whole = text();
    const bool is_guarded = whole.size() > 1 && whole[0] == '\'' && whole.substr(1, 1).find_first_of("=+-@") == 0;
    return is_guarded ? whole.substr(1) : whole;
  }

  std::optional<double> number() const {
    double value = 0;
    return read_plain(Kind::number, 1, value) ? value : spelled_number();
  }
  /// A number of GPUs or CPUs, in thousandths; any positive amount is at least one.
  std::optional<Milli> amount() const;
  /// A whole number from 0 to `largest`.
  std::optional<int> count(int largest) const;
  std::optional<MiB> memory() const;
  /// Which of two words it is, in any case; an empty cell is the first.
  bool is_second_of(std::string_view first, std::string_view second) const;

  std::optional<SimTime> span() const;
  /// A number keeps its origin; a date counts from 1970.
  std::optional<SimTime> moment() const;

  // The same, for filling in a record. Each says whether the cell has a value; an amount without one is 0.
  bool read_amount(Milli& into) const {
    const auto spelled = amount();
    into = spelled.value_or(0);
    return spelled.has_value();
  }
  bool read_span(std::optional<SimTime>& into) const { return (into = span()).has_value(); }
  bool read_moment(std::optional<SimTime>& into) const { return (into = moment()).has_value(); }

  /// Throws `column "x" has "cell", which <fault>`.
  [[noreturn]] void fail(std::string_view fault, const std::string& advice = {}) const;

 private:
  static constexpr double largest_amount = 1e9;

  // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative.
  static std::int64_t nearest(double value) { return static_cast<std::int64_t>(value + 0.5); }
  static Milli thousandths_of(double amount) { return std::max<Milli>(nearest(amount * 1000), amount > 0 ? 1 : 0); }

  std::string_view cell() const { return index >= 0 ? table_->cell(index) : constant_; }

  /// Reads digits, perhaps with a decimal point, times `bare` or the size of the unit after them. False for any other
  /// spelling.
  bool read_plain(Kind kind, double bare, double& value) const {
    const std::string_view whole = text();
    if (whole.empty() || !is_digit(whole[0])) return false;
    const char* end = whole.data() + whole.size();
    const auto [stop, error] = std::from_chars(whole.data(), end, value, std::chars_format::fixed);
    if (error != std::errc{} || (stop != end && *stop == ':')) return false;
    if (spelling_->decimal_mark != '.' && whole.find('.') != std::string_view::npos) return false;
    const double size = stop == end ? bare : unit_size(kind, {stop, end}).value_or(0);
    value *= size;
    return size > 0;
  }

  bool read_plain_time(std::optional<SimTime>& time) const {
    double value = 0;
    if (!read_plain(Kind::span, unit.value_or(1e6), value) || value > static_cast<double>(longest_time.count()))
      return false;
    time = SimTime{nearest(value)};
    return true;
  }

  /// Empty, or the -1 of a log that marks gaps so.
  bool is_gap() const { return text().empty() || (spelling_->allows_negative && text() == "-1"); }
  /// The cell with a decimal point, or nothing if it holds no value.
  std::optional<std::string> value_text() const;
  std::optional<double> spelled_number() const;
  std::optional<SimTime> time_from(const std::string& cell) const;
  /// False for a negative value where that stands for none; throws where it is a fault.
  bool check_sign(double value) const;
  void keep_to(Clock clock) const;
  [[noreturn]] void fail_as(std::string_view wanted, const std::string& advice) const;

  const Table* table_;
  Spelling* spelling_;
  std::string constant_;
};

}  // namespace farm::experiments::traces
