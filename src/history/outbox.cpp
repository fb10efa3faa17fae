#include "history/outbox.h"

#include <unistd.h>

#include "base/format.h"
#include "base/scan.h"
#include "history/recording_reader.h"
#include "history/recording_writer.h"

namespace runmeter {

Result<> Outbox::mark(const Unsent& unsent) const {
  return make_directory(folder_).and_then([&] {
    return replace_file(format("{}/{}", folder_, unsent.id),
                        format("{}\n{}\n{}", unsent.server, unsent.token_mark, unsent.path), false);
  });
}

void Outbox::clear(std::string_view id) const { unlink(format("{}/{}", folder_, id).c_str()); }

std::optional<Unsent> Outbox::find(const std::string& id) const {
  const auto text = id.find_first_of("./") == std::string::npos ? read_file(format("{}/{}", folder_, id)) : fail("");
  if (!text) return std::nullopt;
  std::string_view rest = *text;
  return Unsent{id, std::string(take_line(rest)), std::string(take_line(rest)), std::string(rest)};
}

std::vector<Unsent> Outbox::list() const {
  std::vector<Unsent> all;
  for (const auto& id : list_directory(folder_).value_or(std::vector<std::string>{})) {
    if (auto unsent = find(id)) all.push_back(std::move(*unsent));
  }
  return all;
}

std::optional<std::string> Outbox::find_recording(const Unsent& unsent) const {
  const auto holds_it = [&](const std::string& path) {
    return read_identity(path).value_or(Identity{}).id == unsent.id;
  };
  if (holds_it(unsent.path)) return unsent.path;
  const auto kept = history_.find(unsent.id, std::nullopt);
  return kept && holds_it(*kept) ? std::optional(*kept) : std::nullopt;
}

}  // namespace runmeter
