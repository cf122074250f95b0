#include "experiments/traces/slurm/sbatch.hpp"

#include <algorithm>

#include "experiments/text/strings.hpp"

namespace farm::experiments::traces {
namespace {

/// Adds options written as "name" or "name,letter".
void add_sbatch_options(std::string_view list, SbatchOption kind, std::vector<SbatchOption>& options) {
  while (!list.empty()) {
    std::string_view word = take_until(list, ' ');
    kind.name = take_until(word, ',');
    kind.letter = word.empty() ? '\0' : word.front();
    options.push_back(kind);
  }
}

/// A long name may be cut short where that leaves no doubt. Null for one that is not known.
const SbatchOption* long_sbatch_option(std::string_view name) {
  const auto& options = sbatch_options();
  if (const auto same = std::ranges::find(options, name, &SbatchOption::name); same != options.end()) return &*same;
  const auto is_meant = [&](const SbatchOption& option) { return option.name.starts_with(name); };
  return std::ranges::count_if(options, is_meant) == 1 ? &*std::ranges::find_if(options, is_meant) : nullptr;
}

std::string_view take_sbatch_word(std::string_view& line) {
  line = trimmed(line);
  const std::string_view word = line.substr(0, line.find_first_of(" \t\r\n"));
  line.remove_prefix(word.size());
  return word;
}

std::string without_quotes(std::string_view word) {
  std::string value(word);
  std::erase_if(value, [](char letter) { return letter == '"' || letter == '\''; });
  return value;
}

}  // namespace

const std::vector<SbatchOption>& sbatch_options() {
  static const std::vector<SbatchOption> all = [] {
    std::vector<SbatchOption> options;
    add_sbatch_options(
        "account,A array,a begin,b constraint,C core-spec,S cores-per-socket cpus-per-gpu cpus-per-task,c deadline "
        "dependency,d exclude,x gpus,G gpus-per-node gpus-per-socket gpus-per-task gres licenses,L mem mem-per-cpu "
        "mem-per-gpu mincpus nodelist,w nodes,N ntasks,n ntasks-per-core ntasks-per-gpu ntasks-per-node "
        "ntasks-per-socket partition,p prefer priority qos,q reservation sockets-per-node switches threads-per-core "
        "time,t time-min tmp",
        {}, options);
    add_sbatch_options("contiguous exclusive hold,H nice no-requeue overcommit,O oversubscribe,s requeue spread-job",
                       {.takes_value = false}, options);
    add_sbatch_options(
        "acctg-freq batch bb bbf chdir,D cluster-constraint clusters,M comment container cpu-bind cpu-freq delay-boot "
        "distribution,m epilog error,e export export-file extra extra-node-info,B gid gpu-bind gpu-freq gres-flags "
        "hint input,i job-name,J jobid kill-on-invalid-dep mail-type mail-user mcs-label mem-bind mpi network "
        "nodefile,F open-mode output,o power profile prolog signal task-epilog task-prolog thread-spec uid "
        "wait-all-nodes wckey wrap",
        {.bears_on_scheduling = false}, options);
    add_sbatch_options("immediate,I label,l no-kill,k parsable pty quiet,Q unbuffered,u verbose,v wait,W x11",
                       {.takes_value = false, .bears_on_scheduling = false}, options);
    return options;
  }();
  return all;
}

SlurmRecord parse_sbatch(std::string_view line) {
  SlurmRecord given;
  if (!trimmed(line).starts_with('-')) take_sbatch_word(line);
  for (std::string_view word; (word = take_sbatch_word(line)).size() > 1 && word.front() == '-' && word != "--";) {
    const SbatchOption* option = nullptr;
    std::string_view name;
    const bool has_equals = word.find('=') != std::string_view::npos;  // The value may be empty, as in --exclude=.
    if (word.starts_with("--")) {
      name = take_until(word, '=').substr(2);
      option = long_sbatch_option(name);
    } else {
      const auto found = std::ranges::find(sbatch_options(), word[1], &SbatchOption::letter);
      if (found != sbatch_options().end()) option = &*found;
      name = word.substr(0, 2);
      word.remove_prefix(2);
    }
    if (option != nullptr) name = option->name;
    if (name == "wrap") break;
    if (option != nullptr && option->takes_value && word.empty() && !has_equals) word = take_sbatch_word(line);
    given.fields.emplace_back(name, without_quotes(word));
  }
  return given;
}

}  // namespace farm::experiments::traces
