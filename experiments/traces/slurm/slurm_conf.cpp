#include "experiments/traces/slurm/slurm_conf.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <glob.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/model/cluster.hpp"
#include "engine/model/errors.hpp"
#include "experiments/text/hostlist.hpp"
#include "experiments/text/strings.hpp"

namespace farm::experiments::traces {
namespace {

namespace fs = std::filesystem;

/// Takes a line without its comment, joined with those that backslashes continue it on.
std::string take_conf_line(std::string_view& text, int& lines) {
  std::string line;
  for (bool goes_on = true; goes_on && !text.empty(); ++lines) {
    std::string part(take_until(text, '\n'));
    std::size_t mark = part.find('#');
    for (; mark != std::string::npos && mark > 0 && part[mark - 1] == '\\'; mark = part.find('#', mark)) {
      part.erase(mark - 1, 1);
    }
    part.resize(std::min(mark, part.size()));
    while (!part.empty() && is_blank(part.back())) part.pop_back();
    goes_on = part.ends_with('\\');
    line.append(part, 0, part.size() - (goes_on ? 1 : 0));
  }
  return std::string(trimmed(line));
}

bool is_include(std::string_view line) {
  constexpr std::string_view word = "include";
  return line.size() > word.size() && same_but_for_case(line.substr(0, word.size()), word) &&
         is_blank(line[word.size()]);
}

void add_conf_fields(std::string_view line, SlurmRecord& record) {
  while (!(line = trimmed(line)).empty()) {
    const std::string_view name = trimmed(line.substr(0, line.find('=')));
    if (line.find('=') == std::string_view::npos || name.find_first_of(" \t") != std::string_view::npos) {
      throw InputError(fmt::format("{} is not of the form Name=value", in_quotes(line)), {.place = record.place()});
    }
    take_until(line, '=');
    line = trimmed(line);
    const bool is_quoted = line.starts_with('"');
    if (is_quoted) line.remove_prefix(1);
    const std::string_view value = line.substr(0, line.find_first_of(is_quoted ? "\"" : " \t"));
    line.remove_prefix(std::min(line.size(), value.size() + 1));
    record.fields.emplace_back(name, value);
  }
}

std::vector<fs::path> files_matching(const fs::path& pattern) {
  glob_t found{};
  std::vector<fs::path> files;
  if (glob(pattern.c_str(), 0, nullptr, &found) == 0) files.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return files;
}

/// Without CPUs, a node has one for each of its threads.
double cpus_of_conf_node(const SlurmRecord& node) {
  for (const char* name : {"CPUs", "Procs"}) {
    if (const auto cpus = node.number(name)) return *cpus;
  }
  const double on_boards = node.number("Boards").value_or(1) * node.number("SocketsPerBoard").value_or(1);
  return node.number("Sockets").value_or(on_boards) * node.number("CoresPerSocket").value_or(1) *
         node.number("ThreadsPerCore").value_or(1);
}

class ConfReader {
 public:
  SlurmConf read(const fs::path& file) && {
    folder_ = file.parent_path();
    conf_.settings.file = file.string();
    read_file(file, 0);
    for (auto& [name, node] : nodes_) node.fields.emplace_back("Partitions", "");
    for (SlurmRecord& partition : conf_.partitions) settle_nodes(partition);
    for (const SlurmRecord& down : down_) {
      for (const std::string& name : down.hosts("DownNodes")) {
        node_named(name, down).fields.emplace_back("State", down["State"].empty() ? "DOWN" : down["State"]);
      }
    }
    for (auto& [name, node] : nodes_) {
      if (!same_but_for_case(node["State"], "FUTURE")) conf_.nodes.push_back(std::move(node));
    }
    return std::move(conf_);
  }

 private:
  void read_file(const fs::path& file, int depth) {
    const std::string text = read_slurm_text(file);
    int number = 1;
    for (std::string_view rest = text; !rest.empty();) {
      SlurmRecord record{.file = file.string(), .line = number};
      const std::string line = take_conf_line(rest, number);
      if (is_include(line)) {
        include(std::string(trimmed(std::string_view(line).substr(line.find_first_of(" \t")))), record, depth);
      } else if (!line.empty()) {
        add_conf_fields(line, record);
        add(std::move(record));
      }
    }
  }

  /// A copy of a site's files is not where they were, so the end of a full path is first looked for beside slurm.conf.
  void include(std::string name, const SlurmRecord& where, int depth) {
    constexpr int deepest = 16;
    constexpr std::size_t most_files = 10'000;
    if (depth == deepest || conf_.included.size() > most_files) {
      throw InputError("the files include one another without end", {.place = where.place()});
    }
    if (const std::size_t mark = name.find("%c"); mark != std::string::npos) {
      name.replace(mark, 2, conf_.settings["ClusterName"]);
    }
    std::erase(name, '"');
    std::vector<fs::path> files;
    for (std::string_view end = name; files.empty() && !end.empty(); take_until(end, '/')) {
      if (!end.starts_with('/')) files = files_matching(folder_ / end);
    }
    if (files.empty()) files = files_matching(folder_ / name);
    if (files.empty()) {
      throw InputError(fmt::format("there is no file {} to include", in_quotes(name)),
                       {.place = where.place(), .advice = "copy it into the folder of slurm.conf"});
    }
    for (const fs::path& file : files) {
      conf_.included.push_back(file);
      read_file(file, depth + 1);
    }
  }

  void add(SlurmRecord record) {
    const auto is_of = [&](std::string_view kind) { return same_but_for_case(record.fields.front().first, kind); };
    if (is_of("NodeName")) {
      if (apply_defaults(node_defaults_, record)) add_nodes(std::move(record));
    } else if (is_of("PartitionName")) {
      if (apply_defaults(partition_defaults_, record)) conf_.partitions.push_back(std::move(record));
    } else if (is_of("NodeSet")) {
      node_sets_[std::string(record["NodeSet"])] = record;
    } else if (is_of("DownNodes")) {
      down_.push_back(std::move(record));
    } else {
      conf_.settings.fields.insert(conf_.settings.fields.end(), record.fields.begin(), record.fields.end());
    }
  }

  /// False for a DEFAULT line, which adds to the defaults of the lines below it.
  static bool apply_defaults(SlurmRecord& defaults, SlurmRecord& record) {
    const bool is_default = same_but_for_case(record.fields.front().second, "DEFAULT");
    record.fields.insert(record.fields.begin(), defaults.fields.begin(), defaults.fields.end());
    if (is_default) defaults = record;
    return !is_default;
  }

  void add_nodes(SlurmRecord record) {
    const std::vector<std::string> names = record.hosts("NodeName");
    if (nodes_.size() + names.size() > most_nodes) {
      record.refuse("NodeName", fmt::format("brings the nodes over the limit of {}", most_nodes));
    }
    const double for_system = record.number("CoreSpecCount").value_or(0) * record.number("ThreadsPerCore").value_or(1);
    record.fields.emplace_back("CPUEfctv", fmt::to_string(cpus_of_conf_node(record) - for_system));
    for (auto& field : record.fields) {
      if (same_but_for_case(field.first, "Feature") || same_but_for_case(field.first, "Features")) {
        field.first = "AvailableFeatures";
      }
    }
    if (record.find("AvailableFeatures") == nullptr) record.fields.emplace_back("AvailableFeatures", "");
    std::erase_if(record.fields, [](const auto& field) { return same_but_for_case(field.first, "NodeName"); });
    for (const std::string& name : names) {
      const auto [node, is_new] = nodes_.emplace(name, record);
      node->second.fields.emplace_back("NodeName", name);
      if (!is_new) throw InputError(fmt::format("the node {} is defined twice", name), {.place = record.place()});
    }
  }

  SlurmRecord& node_named(const std::string& name, const SlurmRecord& where) {
    const auto found = nodes_.find(name);
    if (found != nodes_.end()) return found->second;
    throw InputError(fmt::format("no NodeName line defines the node {}", in_quotes(name)), {.place = where.place()});
  }

  /// The nodes that a name in a partition's list stands for.
  std::vector<std::string> members_of(const std::string& name) const {
    const auto set = node_sets_.find(name);
    const bool is_all = same_but_for_case(name, "ALL");
    if (set == node_sets_.end() && !is_all) return {name};
    std::vector<std::string> members = is_all ? std::vector<std::string>{} : set->second.hosts("Nodes");
    const bool takes_all = is_all || same_but_for_case(set->second["Nodes"], "ALL");
    if (takes_all) members.clear();
    for (const auto& [member, node] : nodes_) {
      if (takes_all || std::ranges::count(node.list("AvailableFeatures"), set->second["Feature"]) > 0) {
        members.push_back(member);
      }
    }
    return members;
  }

  void settle_nodes(SlurmRecord& partition) {
    std::set<std::string, decltype(&host_precedes)> members(host_precedes);
    for (const std::string& name : partition.hosts("Nodes")) {
      for (std::string& member : members_of(name)) members.insert(std::move(member));
    }
    for (const std::string& name : members) {
      std::string& partitions = node_named(name, partition).fields.back().second;
      partitions.append(partitions.empty() ? "" : ",").append(partition["PartitionName"]);
    }
    partition.fields.emplace_back("Nodes", fmt::format("{}", fmt::join(members, ",")));
  }

  fs::path folder_;
  SlurmConf conf_;
  SlurmRecord node_defaults_, partition_defaults_;
  std::map<std::string, SlurmRecord, decltype(&host_precedes)> nodes_{host_precedes};
  std::map<std::string, SlurmRecord> node_sets_;
  std::vector<SlurmRecord> down_;
};

}  // namespace

SlurmConf read_slurm_conf(const fs::path& file) {
  const std::string text = read_slurm_text(file);
  const bool is_from_scontrol = trimmed(text).starts_with("NodeName=") && text.find(" CPUTot=") != std::string::npos;
  if (is_from_scontrol) return {.nodes = read_scontrol_records(file, "NodeName")};
  return ConfReader().read(file);
}

bool looks_like_slurm_conf(std::string_view beginning) {
  for (int lines = 0; !beginning.empty();) {
    const std::string line = take_conf_line(beginning, lines);
    if (is_include(line) && line.find_first_of(",;|") == std::string::npos) return true;
    if (!line.empty() && line.find('=') == std::string::npos) return false;
    for (const std::string_view name : {"ClusterName", "SlurmctldHost", "ControlMachine", "NodeName"}) {
      if (same_but_for_case(trimmed(std::string_view(line).substr(0, line.find('='))), name)) return true;
    }
  }
  return false;
}

}  // namespace farm::experiments::traces
