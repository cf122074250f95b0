#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace farm::policies {
class Registry;
}

namespace farm::experiments {

/// What a command was given, by the name of an operand ("SPEC") or the long name of an option ("output").
/// A value of the wrong sort throws InputError.
class Arguments {
 public:
  using Values = std::map<std::string, std::vector<std::string>, std::less<>>;

  explicit Arguments(Values values) : values_(std::move(values)) {}

  bool has(std::string_view name) const { return values_.contains(name); }
  std::vector<std::string> texts(std::string_view name) const;
  std::optional<std::string> text(std::string_view name) const;
  std::optional<std::int64_t> integer(std::string_view name, std::int64_t least, std::int64_t most) const;
  /// One of `words`; the first is the default.
  std::string choice(std::string_view name, const std::vector<std::string>& words) const;

 private:
  Values values_;
};

struct Operand {
  std::string_view name;  ///< In capitals.
  bool required = true;
  bool repeats = false;  ///< Only the last may.
};

struct CommandOption {
  std::string_view name;   ///< The long name, and perhaps a letter: "output,o".
  std::string_view value;  ///< What help calls its value, such as "FILE"; empty for a switch.
  std::string_view meaning;
  bool repeats = false;

  std::string long_name() const { return std::string(name.substr(0, name.find(','))); }
};

/// The one declaration of a command, from which its parser and its help follow.
struct Command {
  std::string_view name;
  std::string_view summary;
  std::vector<Operand> operands;
  std::vector<CommandOption> options;
  /// Gives the exit status. Errors are thrown, for `main` to print: InputError exits with 2, and others with 1.
  int (*run)(const Arguments&, const policies::Registry&);
  std::string_view details;  ///< Ends the command's help, with examples for instance.

  /// Its name and operands, such as "farm run SPEC".
  std::string usage() const;
};

/// What both `farm --help` and the man page say.
inline constexpr std::string_view traces_folder_help =
    "Input files are looked for beside the spec, and then in the folder that $FARM_TRACES names.";
inline constexpr std::string_view exit_status_help =
    "The exit status is 0 on success, 1 if a run or a write failed, 2 for bad input, and 128 plus the\n"
    "signal's number after an interruption.";

/// Every command, in the order of `farm --help`, with the options that all of them take.
std::vector<Command> all_commands();

}  // namespace farm::experiments
