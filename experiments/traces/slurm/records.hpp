#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/model/units.hpp"

// What Slurm's commands print, as named fields. Every fault is an InputError with its file and line.
namespace farm::experiments::traces {

/// A node, partition, job or the like. Names match in any case, and the last of a name counts.
struct SlurmRecord {
  std::vector<std::pair<std::string, std::string>> fields;
  std::string file;
  int line = 0;

  /// Null if there is no such field.
  const std::string* find(std::string_view name) const;
  /// Empty also for Slurm's words for nothing: "(null)", "N/A", "None", "Unknown", "UNLIMITED" and "INFINITE".
  std::string_view operator[](std::string_view name) const;
  /// Each gives nothing where `[]` is empty, and refuses other text that it cannot read.
  std::optional<double> number(std::string_view name) const;
  std::optional<SimTime> span(std::string_view name) const;    ///< As `parse_slurm_span`.
  std::optional<SimTime> moment(std::string_view name) const;  ///< Since 1970.
  /// The parts between commas.
  std::vector<std::string> list(std::string_view name) const;
  /// As `expand_hostlist`.
  std::vector<std::string> hosts(std::string_view name) const;
  bool is_yes(std::string_view name) const;

  std::string place() const;
  /// `fault` follows the field's name and value, as "is not a number" does.
  [[noreturn]] void refuse(std::string_view name, std::string_view fault, std::string advice = {}) const;
};

/// A whole file in UTF-8, which may be compressed.
std::string read_slurm_text(const std::filesystem::path& file);

/// The output of `scontrol show node`, `partition`, `reservation` or `job`, with or without --oneliner. Each record
/// opens with the field `first`, such as "NodeName" or "JobId".
std::vector<SlurmRecord> read_scontrol_records(const std::filesystem::path& file, std::string_view first);
/// The lines "Name = value" of `scontrol show config`.
SlurmRecord read_scontrol_config(const std::filesystem::path& file);
/// The rows that sacctmgr or sshare print with -P or -p. Cells keep their leading spaces, which give sshare's depth.
std::vector<SlurmRecord> read_slurm_table(const std::filesystem::path& file);

/// "7-0", "1-12:30", "2:00:00", "30:00" (minutes and seconds), or a bare number of minutes.
std::optional<SimTime> parse_slurm_span(std::string_view text);
/// "a=1,b,c=x" as fields; `b` has an empty value. The result counts as written where `where` is.
SlurmRecord parse_slurm_options(std::string_view text, const SlurmRecord& where = {});

}  // namespace farm::experiments::traces
