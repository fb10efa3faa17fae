#include "render/difference_text.h"
#include "render/json_values.h"

namespace runmeter {
namespace {

Json change_json(const Change& change) {
  Json json;
  json["key"] = change.key;
  json["before"] = or_null(change.before);
  json["after"] = or_null(change.after);
  json["noise"] = change.noise;
  json["significant"] = change.significant;
  return json;
}

Json changes_json(const std::vector<Change>& changes) {
  auto list = Json::array();
  for (const auto& change : changes) list.push_back(change_json(change));
  return list;
}

}  // namespace

std::string render_json(const Compared& compared) {
  const auto& difference = compared.difference;
  const auto key_of = [](const std::optional<Change>& change) { return change ? Json(change->key) : Json(); };
  Json json;
  for (const auto& run : compared.baseline) json["baseline"].push_back(run.identity.id);
  json["run"] = compared.subject.identity.id;
  json["changed"] = std::ranges::any_of(difference.figures, &Change::significant);
  json["summary"] = describe(compared).sentences;
  json["cause"]["phase"] = key_of(difference.phase_to_blame);
  json["cause"]["program"] = key_of(difference.program_to_blame);
  json["cause"]["memory_program"] = key_of(difference.memory_to_blame);
  json["noise_runs"] = difference.noise_runs;
  json["figures"] = changes_json(difference.figures);
  json["phases"] = changes_json(difference.phases);
  json["programs"] = changes_json(difference.programs);
  json["caveats"] = difference.caveats;
  return dump(json, JsonLayout::indented) + '\n';
}

}  // namespace runmeter
