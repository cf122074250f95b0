#include "experiments/spec/keys/common/trace_keys.hpp"

#include <fmt/format.h>

#include <typeinfo>

#include "engine/model/errors.hpp"
#include "experiments/spec/document/yaml.hpp"
#include "experiments/spec/study/study.hpp"
#include "experiments/traces/formats/read_measurements.hpp"
#include "experiments/traces/formats/read_speeds.hpp"
#include "experiments/traces/read.hpp"

namespace farm::experiments {
namespace {

Key unfilled(Key key) {
  key.is_filled = false;
  return key;
}

/// The key that names the file, followed by those that say how to read it.
std::vector<Key> with_reading_keys(Key file) {
  return {
      std::move(file),
      {.name = "format",
       .type = text_type(),
       .meaning = "The file's format, such as csv. Name it only if farm guesses wrong",
       .otherwise = "recognised from its content"},
      {.name = "columns",
       .type = names_type(text_type()),
       .meaning = "Which column of the file holds each of farm's fields, such as {arrival: Submitted}. =VALUE gives "
                  "every row that value, and = alone clears the field"},
      {.name = "units",
       .type = names_type(text_type()),
       .meaning = "The unit of each field's bare numbers, such as {duration: h}: ns, us, ms, s, min, h, d; B, KiB, "
                  "MiB, GiB, TiB, MB, GB; or whole, percent, milli"},
      {.name = "where",
       .type = names_type(set_type(text_type())),
       .meaning = "Keep only the rows whose columns have these values, or meet conditions such as \">= 8\" and \"!= "
                  "debug\". Case is ignored, and a final * matches any ending"},
      {"decimal_mark", word_type({"point", "comma"}), "Whether a half is written 0.5 or 0,5", "",
       "point, unless the file leaves doubt"},
  };
}

ReadOptions read_options(const Value& map) {
  ReadOptions options{.format = map["format"].text(),
                      .date_format = map["date_format"].text(),

                      .per_worker = map["per_worker"].is_on(),
                      .as_submitted = map["as_submitted"].is_on(),
                      .extra_columns = map["extra_columns"].texts()};
  if (const Value& mark = map["decimal_mark"]) options.decimal_mark = mark.text() == "comma" ? ',' : '.';
  for (const Entry& entry : map["columns"].entries()) options.columns[entry.name] = entry.value.text();
  for (const Entry& entry : map["units"].entries()) options.units[entry.name] = entry.value.text();
  for (const Entry& entry : map["where"].entries()) options.where[entry.name] = entry.value.texts();
  return options;
}

TraceInput input_without_files(const Value& map) {
  return {.options = read_options(map),
          .shaping = {map["from"].text(), map["until"].text(), map["scale"] ? map["scale"].number() : 1}};
}

/// Reads once for each distinct setting of `keys`, the first of which names the file. Null if the map names none.
template <class Result, class Read>
std::shared_ptr<const Result> load_once(const Value& map, const std::vector<Key>& keys, Inputs& inputs, Read read) {
  const Value& file = map[keys.front().name];
  std::string description = typeid(Result).name();
  for (const Key& key : keys) {
    const Value& value = map[key.name];
    if (!value || value == key.checked_preset) continue;
    if (!file) {
      value.refuse_name(fmt::format("{} has no file to apply to", value.key()),
                        fmt::format("put it beside \"{}\", or leave it out", keys.front().name));
    }
    description += fmt::format("{}: {}\n", key.name, flow_text(value));
  }
  if (!file) return nullptr;
  try {
    return inputs.once<Result>(description, read);
  } catch (const InputError& error) {
    if (!error.detail().place.empty()) throw;
    (map[error.detail().key] ? map[error.detail().key] : file).refuse(error.what(), error.detail().advice);
  }
}

}  // namespace

std::vector<Key> trace_keys() {
  Type files = names_type(file_type());
  files.allows_lone_item = true;
  std::vector<Key> keys =
      with_reading_keys({"trace", files, "A log of jobs: a file, or a map of files to join or merge"});
  keys.insert(
      keys.end(),
      {
          {"date_format", text_type(),
           "A strptime pattern for the dates, such as \"%d/%m/%Y\". A time of day may follow it", "",
           "any spelling with one meaning"},
          unfilled(
              {"per_worker", flag_type(), "The columns of GPUs, CPUs and memory are per worker, not per job", "false"}),
          unfilled({"as_submitted", flag_type(),
                    "Follow the dependencies, array throttles, reservations, constraints and partitions that the jobs "
                    "of sacct's log were submitted with",
                    "false"}),
          unfilled({"extra_columns", set_type(text_type()), "Further columns to keep as text, for plug-ins", "[]"}),
          {"from", text_type(), "Leave out jobs that arrive before this date, or this long after the first job"},
          {"until", text_type(), "Leave out jobs that arrive from this date on, or from this long after the first job"},
          unfilled(
              {"scale", number_type("share", positive),
               "Thin out or repeat the jobs, to suit a cluster this many times as large. The period stays the same",
               "1"}),
      });
  return keys;
}

std::shared_ptr<const Trace> load_trace(const Value& map, Inputs& inputs) {
  static const std::vector<Key> keys = record_type(trace_keys()).fields;
  return load_once<Trace>(map, keys, inputs, [&] {
    const Value& files = map["trace"];
    TraceInput input = input_without_files(map);
    if (files.is_text()) input.files[""] = inputs.path(files);
    for (const Entry& entry : files.entries()) input.files[entry.name] = inputs.path(entry.value);
    if (input.files.empty()) files.refuse(fmt::format("{} is {}", files.key(), files.shown()), "give a path");
    return read_trace(input);
  });
}

std::shared_ptr<const Trace> load_trace_files(const std::vector<std::string>& files,
                                              const std::vector<std::string>& overrides) {
  const Type root = record_type(trace_keys());
  Study study{.base = check(root, read_yaml("{}", {}))};
  for (const std::string& assignment : overrides) apply_override(root, assignment, study);
  if (!study.dimensions.empty()) {
    throw InputError(fmt::format("--set gives {} several values", study.dimensions.front().name()),
                     {.advice = "give one"});
  }
  TraceInput input = input_without_files(study.base);
  // Equal widths keep the labels in the order of the files.
  for (const std::string& file : files) input.files[fmt::format("{:9}", input.files.size())] = find_input(file, {});
  return std::make_shared<const Trace>(read_trace(input));
}

std::vector<Key> node_file_keys() {
  return with_reading_keys({.name = "file", .type = file_type(), .meaning = "A node list, in place of nodes"});
}

std::shared_ptr<const std::vector<NodeGroup>> load_node_file(const Value& map, Inputs& inputs) {
  static const std::vector<Key> keys = record_type(node_file_keys()).fields;
  return load_once<std::vector<NodeGroup>>(map, keys, inputs,
                                           [&] { return read_nodes(inputs.path(map["file"]), read_options(map)); });
}

std::vector<Key> fault_file_keys() {
  return with_reading_keys({.name = "trace", .type = file_type(), .meaning = "A list of faults as they happened"});
}

std::shared_ptr<const FaultLog> load_fault_file(const Value& map, Inputs& inputs) {
  static const std::vector<Key> keys = record_type(fault_file_keys()).fields;
  return load_once<FaultLog>(map, keys, inputs,
                             [&] { return read_faults(inputs.path(map["trace"]), read_options(map)); });
}

std::vector<Key> speed_file_keys() {
  return with_reading_keys({"file", file_type(), "A CSV of class, model, gpus and speed, or Gavel's throughput file"});
}

std::shared_ptr<const SpeedTable> load_speed_file(const Value& map, Inputs& inputs) {
  static const std::vector<Key> keys = record_type(speed_file_keys()).fields;
  return load_once<SpeedTable>(map, keys, inputs,
                               [&] { return read_speeds(inputs.path(map["file"]), read_options(map)); });
}

std::vector<Key> measurement_file_keys() {
  return with_reading_keys(
      {"file", file_type(),
       "A table of measurements to draw the factors from, with a value column and optionally a device column"});
}

std::shared_ptr<const std::vector<double>> load_measurement_file(const Value& map, Inputs& inputs) {
  static const std::vector<Key> keys = record_type(measurement_file_keys()).fields;
  return load_once<std::vector<double>>(map, keys, inputs,
                                        [&] { return read_measurements(inputs.path(map["file"]), read_options(map)); });
}

}  // namespace farm::experiments
