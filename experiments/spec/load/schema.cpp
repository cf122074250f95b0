#include "experiments/spec/load/schema.hpp"

#include <nlohmann/json.hpp>

#include "experiments/spec/document/key_path.hpp"
#include "experiments/spec/keys/sections.hpp"
#include "experiments/spec/study/study.hpp"

namespace farm::experiments {
namespace {

using Schema = nlohmann::ordered_json;

Schema schema_of(const Type& type);

Schema any_of(const Schema& one, const Schema& other) { return {{"anyOf", {one, other}}}; }

Schema schema_of(const Key& key) {
  Schema schema = any_of(schema_of(key.type), {{"type", "null"}});
  const std::string& preset = key.preset.empty() ? key.otherwise : key.preset;
  schema["description"] = preset.empty() ? key.meaning : key.meaning + " (default: " + preset + ")";
  return schema;
}

Schema record_schema(const Type& type) {
  // Shorthand may bring keys that the full form lacks.
  Schema schema{{"type", "object"}, {"additionalProperties", static_cast<bool>(type.expand)}};
  for (const Key& key : type.fields) schema["properties"][key.name] = schema_of(key);
  return type.short_form.empty() ? schema : any_of(schema, schema_of(type.scalar_type()));
}

Schema full_form_schema(const Type& type) {
  switch (type.form) {
    case Form::record:
    case Form::one_of: return record_schema(type);
    case Form::list: return any_of({{"type", "array"}, {"items", schema_of(*type.item)}}, schema_of(*type.item));
    case Form::names: {
      const Schema map{{"type", "object"}, {"additionalProperties", schema_of(*type.item)}};
      return type.allows_lone_item ? any_of(map, schema_of(*type.item)) : map;
    }
    case Form::any: return Schema::object();
    case Form::word: return {{"enum", type.words}};
    case Form::flag: return {{"enum", {true, false, "yes", "no", "on", "off"}}};
    default: break;
  }
  // Amounts may have units, and a name may look like a number.
  Schema schema{{"type", {"string", "number"}}};
  if (!type.words.empty()) schema["examples"] = type.words;
  return schema;
}

Schema schema_of(const Type& type) {
  const Schema full = full_form_schema(type);
  return type.expand ? any_of(full, {{"type", {"string", "number", "boolean", "array"}}}) : full;
}

}  // namespace

std::string spec_schema(const policies::Registry& registry) {
  const Type root = spec_type(registry);
  Schema schema{{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "farm spec"}};
  schema.update(record_schema(root));
  Schema& keys = schema["properties"];
  for (const Key& key : sweep_keys()) keys[key.name] = {{"description", key.meaning + ": " + key.type.title}};
  for (const DeclaredKey& declared : declared_keys(root)) {
    if (declared.dotted.find('*') != std::string::npos) continue;
    keys["sweep"]["properties"][declared.dotted] = {{"description", declared.key->meaning}};
  }
  return schema.dump(1) + "\n";
}

}  // namespace farm::experiments
