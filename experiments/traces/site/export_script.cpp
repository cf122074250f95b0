#include "experiments/traces/site/export_script.hpp"

#include <fmt/format.h>

#include <string_view>

#include "experiments/text/shell.hpp"
#include "experiments/traces/slurm/sbatch.hpp"

namespace farm::experiments::traces {
namespace {

constexpr std::string_view export_commands = R"sh(
set -eu
umask 077
export TZ=UTC LC_ALL=C SLURM_TIME_FORMAT=standard SLURM_BITSTR_LEN=0
for name in $(env | awk -F= '/^(SACCT|SACCTMGR|SCONTROL|SINFO|SSHARE)_[A-Z_]*=/ { print $1 }'); do unset "$name"; done
files="jobs.txt nodes.txt scontrol-config.txt scontrol-node.txt scontrol-partition.txt scontrol-reservation.txt
  scontrol-job.txt sacctmgr-assoc.txt sacctmgr-qos.txt sshare.txt taken-at.txt"

fail() { echo "error: $1" >&2; exit "${2:-1}"; }
for file in $files; do
  [ "$overwrite" = 1 ] || [ ! -e "$folder/$file" ] || fail "$folder has $file already; name a new folder, or give --overwrite" 2
done
for program in scontrol sinfo sacct; do
  command -v $program > /dev/null || fail "$program is not on the PATH; run this on a login node of a Slurm cluster"
done

# What Slurm prints is held here until it has been filtered.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
mkdir "$work/kept"
need() { file=$1; shift; "$@" > "$work/$file" || fail "$1 failed, so nothing was written"; }
want() { file=$1; shift; "$@" > "$work/$file" || { rm "$work/$file"; echo "note: $1 failed, so there is no $file" >&2; }; }

need scontrol-config.txt scontrol show config
need scontrol-node.txt scontrol --all show node
need scontrol-partition.txt scontrol --all show partition
need scontrol-reservation.txt scontrol show reservation
need nodes.txt sinfo --all --Node --format '%N|%R|%G|%c|%m|%f|%w'
cluster=$(awk '$1 == "ClusterName" { print $3 }' "$work/scontrol-config.txt")
want sacctmgr-qos.txt sacctmgr --parsable2 show qos
want sacctmgr-assoc.txt sacctmgr --parsable2 show assoc "cluster=$cluster" \
  format=Cluster,Account,User,Partition,ParentName,Share,Priority,GrpJobs,GrpTRES,GrpSubmit,GrpWall,GrpTRESMins,GrpTRESRunMins,MaxJobs,MaxTRES,MaxTRESPerNode,MaxSubmit,MaxWall,MaxTRESMins,QOS,DefaultQOS
want sshare.txt sshare --all --parsable2
need scontrol-job.txt scontrol --all show job
date +%Y-%m-%dT%H:%M:%S > "$work/taken-at.txt"
columns=JobID,User,Account,Partition,QOS,State,Submit,Eligible,Start,End,Elapsed,Timelimit,ReqTRES,AllocTRES,Priority
columns=$columns,NodeList,NNodes,Reason,Constraints,Reservation,Suspended,Flags,JobIDRaw
case $(sacct --helpformat) in *SubmitLine*) columns=$columns,SubmitLine ;; esac
need jobs.txt sacct --allusers --duplicates --allocations --parsable2 --noconvert --delimiter "$(printf '\037')" \
  --starttime "$from" --endtime "$until" --format $columns
)sh";

// Where users or administrators can type text, only what is named here is kept.
constexpr std::string_view export_filter = R"sh(
(cd "$work" && awk -v anonymise="$anonymise" -v options="$options" '
function renamed(kind, name) {
  if (!anonymise || name ~ /^(root|ALL|\(null\))?$/) return name
  if (name ~ /^[- ]/) return substr(name, 1, 1) renamed(kind, substr(name, 2))
  if (!((kind, name) in alias)) alias[kind, name] = kind (++aliases[kind])
  return alias[kind, name]
}
function value_of(field, value,   kind, names, count, i) {
  if (field ~ /^(User|Users|UserId)$/) kind = "user"
  else if (field ~ /^(Account|Accounts|AllowAccounts|DenyAccounts|ParentName|Par Name|account)$/) kind = "account"
  else if (field ~ /^(Groups|AllowGroups)$/) kind = "group"
  else if (field ~ /^(Reservation|ReservationName|reservation)$/) kind = "reservation"
  if (!anonymise || kind == "") return value
  if (field == "UserId") { sub(/\(.*/, "", value); return renamed(kind, value) "(0)" }
  count = split(value, names, ",")
  value = ""
  for (i = 1; i <= count; i++) value = value (i > 1 ? "," : "") renamed(kind, names[i])
  return value
}
# Whether a value is in the terms of Slurm or of this site, as no word of prose is.
function is_slurm_term(name, value,   parts, count, i) {
  if (name == "array") return value ~ /^[0-9][-0-9,:]*%[0-9]+$/
  if (name == "hold") return value == ""
  if (name == "begin") return value ~ /^(now[+][0-9]+(seconds?|minutes?|hours?|days?|weeks?)?|[-0-9]+T[0-9:]+)$/
  if (name == "nice") return value ~ /^-?[0-9]*$/
  if (name !~ /^(dependency|partition|gres|gpus.*)$/) return 0
  count = split(value, parts, "[,?]")
  for (i = 1; i <= count; i++) {
    if (name == "dependency") {
      if (parts[i] !~ /^(singleton|after(any|ok|notok|corr|burstbuffer)?(:[0-9][0-9_+]*)+)$/) return 0
    } else if (name == "partition") {
      if (!(parts[i] in partitions)) return 0
    } else {
      sub(/^(gres.)?gpu:/, "", parts[i]); sub(/:[0-9]+$/, "", parts[i])
      if (!(parts[i] in gpu_types)) return 0
    }
  }
  return 1
}
function read_site_terms(   line, cells, parts, count, i) {
  while ((getline line < "nodes.txt") > 0) {
    split(line, cells, "|")
    partitions[cells[2]] = 1
    count = split(cells[3], parts, "[,:(]")
    for (i = 1; i < count; i++) if (parts[i] == "gpu" && parts[i + 1] !~ /^[0-9]+$/) gpu_types[parts[i + 1]] = 1
  }
  close("nodes.txt")
}
# Slurm drops quotes, so whatever follows an option that takes free text may be more of that text.
function scheduling_options(line,   words, count, i, word, value, name, kept, may_be_text) {
  count = split(line, words, "[ ]")  # An empty argument shows only as a second space.
  if (count == 0) return ""
  kept = words[1] ~ /srun$/ ? "srun" : words[1] ~ /salloc$/ ? "salloc" : "sbatch"
  for (i = 2; i <= count && words[i] ~ /^-./ && words[i] !~ /^--(wr.*)?$/; i++) {
    word = words[i]
    if (word ~ /^--/) { sub(/=.*/, "", word); value = substr(words[i], length(word) + 2) }
    else { value = substr(word, 3); word = substr(word, 1, 2) }
    if (!(word in long_name)) { may_be_text = 1; continue }
    if (!is_kept[word] && (takes_value[word] || value != "")) may_be_text = 1
    name = long_name[word]
    if (takes_value[word] && words[i] == word) value = words[++i]
    if (takes_value[word] && value == "") continue
    if (may_be_text && !is_slurm_term(name, value)) continue
    if (is_kept[word] && (value !~ /\// || name == "gres")) kept = kept " --" name (value == "" ? "" : "=" value_of(name, value))
  }
  return kept
}
function print_row(separator,   cells, count, i, row) {
  count = split($0, cells, separator)
  if (FNR == 1) width = split($0, header, separator)
  if (count < width) return  # The rest of a command with line breaks.
  for (i = 1; i <= width; i++) {
    if (FNR > 1) cells[i] = header[i] == "SubmitLine" ? scheduling_options(cells[i]) : value_of(header[i], cells[i])
    row = row (i > 1 ? "|" : "") cells[i]
  }
  print row > out
}
function print_fields(wanted,   i, field, row) {
  if (NF == 0) print "" > out
  for (i = 1; i <= NF; i++) {
    field = substr($i, 1, index($i, "=") - 1)
    if (field ~ /^(JobName|Comment|Extra)$/ || (i == 1 && field !~ wanted)) break
    if (field ~ wanted) row = row (row != "" ? " " : /^ / ? "   " : "") field "=" value_of(field, substr($i, length(field) + 2))
  }
  if (row != "") print row > out
}
BEGIN {
  read_site_terms()
  count = split(options, list, " ")
  for (i = 1; i <= count; i++) {
    split(list[i], part, ",")
    for (j = 1; j <= 2; j++) {
      word = j == 1 ? "--" part[1] : "-" part[2]
      long_name[word] = part[1]; takes_value[word] = part[3] + 0; is_kept[word] = part[4] + 0
    }
  }
  config = "^(ClusterName|SLURM_VERSION|AccountingStorage(Enforce|TRES|Type)|CompleteWait|(Def|Max)(Mem|Cpu)Per.*|" \
    "DependencyParameters|EnforcePartLimits|FairShareDampeningFactor|GresTypes|JobRequeue|JobSubmitPlugins|KillWait|" \
    "Licenses|Max(ArraySize|JobCount)|OverTimeLimit|Preempt.*|Priority(Calc|Decay|Favor|Flags|Max|Type|Usage|Weight).*|" \
    "PrioritySiteFactorPlugin|PrivateData|Scheduler.*|SelectType.*|SuspendTime|Topology(Param|Plugin))$"
  node = "^(NodeName|Boards|Sockets|CoresPerSocket|ThreadsPerCore|CPU(Alloc|Efctv|Tot)|CoreSpecCount|MemSpecLimit|" \
    "(Available|Active)Features|Gres|RealMemory|AllocMem|State|Weight|Partitions|(Cfg|Alloc)TRES)$"
  job = "^(JobId|Array(JobId|TaskId|TaskThrottle)|HetJob.*|UserId|Priority|Nice|Account|QOS|JobState|Reason|Dependency|" \
    "Requeue|Restarts|(Run|Submit|Eligible|Accrue|Start|End|Suspend)Time|Time(Limit|Min)|Deadline|SecsPreSuspend|" \
    "Partition|(Req|Exc|Sched)?NodeList|Num(Nodes|CPUs|Tasks)|CPUs/Task|(Req|Alloc)?TRES|Min(CPUsNode|Memory.*)|" \
    "Features|Reservation|OverSubscribe|Contiguous|Licenses|TresPer.*|(Cpus|Mem)PerTres)$"
}
{ out = "kept/" FILENAME }
FILENAME == "jobs.txt" { print_row("\037"); next }
FILENAME ~ /^(sacctmgr|sshare)/ { print_row("|"); next }
FILENAME == "scontrol-config.txt" {
  if ($1 ~ config) print > out
  if ($1 == "AuthInfo" && match($0, /cred_expire=[0-9]+/)) print "AuthInfo = " substr($0, RSTART, RLENGTH) > out
  if ($1 == "PrivateData" && /jobs/) print "note: PrivateData hides jobs from users who are no operators" | "cat >&2"
  next
}
FILENAME == "scontrol-node.txt" { print_fields(node); next }
FILENAME == "scontrol-job.txt" { print_fields(job); next }
FILENAME ~ /^scontrol/ { print_fields("."); next }
{ print > out }
' $(for file in $files; do [ ! -e "$file" ] || echo "$file"; done))

mkdir -p -- "$folder"
for file in $files; do
  if [ -e "$work/$file" ]; then
    touch "$work/kept/$file"
    mv -f -- "$work/kept/$file" "$folder/$file"
  else
    rm -f -- "$folder/$file"
  fi
done
echo "wrote $(($(wc -l < "$folder/jobs.txt") - 1)) accounting rows and the settings of $cluster to $folder" >&2
)sh";

}  // namespace

std::string export_script(const SiteExport& settings) {
  std::string options;
  for (const SbatchOption& option : sbatch_options()) {
    options +=
        fmt::format("{},{},{:d},{:d} ", option.name, std::string_view(&option.letter, option.letter != 0 ? 1 : 0),
                    option.takes_value, option.bears_on_scheduling);
  }
  return fmt::format(
      "#!/bin/sh\n"
      "# Exports a Slurm site for farm. It only reads from Slurm, and keeps no job names, paths or commands.\n"
      "folder={}\nfrom={}\nuntil={}\nanonymise={:d}\noverwrite={:d}\n"
      "# sbatch's options: name, letter, whether it takes a value, and whether it is kept.\noptions={}\n{}{}",
      shell_word(settings.folder), shell_word(settings.from), shell_word(settings.until), settings.anonymises,
      settings.overwrites, shell_word(options), export_commands, export_filter);
}

}  // namespace farm::experiments::traces
