#include "config/settings.h"

#include <algorithm>
#include <array>

#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include "base/format.h"
#include "base/scan.h"
#include "model/request.h"
#include "os/environment.h"
#include "os/file.h"

namespace runmeter {
namespace {

struct Setting {
  std::string_view key;
  const char* variable;
  Result<> (*assign)(Settings&, std::string_view);
};

constexpr std::array<Setting, 4> kSettings = {{
    {"project", "RUNMETER_PROJECT",
     [](Settings& settings, std::string_view text) -> Result<> {
       settings.project = text;
       return {};
     }},
    {"dcgm", "RUNMETER_DCGM",
     [](Settings& settings, std::string_view text) -> Result<> {
       settings.dcgm_url = text;
       return {};
     }},
    {"interval", "RUNMETER_INTERVAL",
     [](Settings& settings, std::string_view text) {
       return parse_interval(text).map([&](int64_t interval) { settings.interval_us = interval; });
     }},
    {"history_limit", "RUNMETER_HISTORY_LIMIT",
     [](Settings& settings, std::string_view text) -> Result<> {
       // Someone who writes 500 means MiB or runs, and would lose every series.
       const double bare = parse_number(trim(text)).value_or(0);
       if (bare > 0 && bare < kMiB) return fail(format("{} would be bytes; give a unit, as in 500M or 2G", text));
       return parse_bytes(text).map([&](int64_t bytes) { settings.history_limit_bytes = bytes; });
     }},
}};

Result<> assign(Settings& settings, std::string_view key, const toml::node& value) {
  const auto* setting = std::ranges::find(kSettings, key, &Setting::key);
  if (setting == kSettings.end()) return fail("no such setting");
  if (value.is_number()) return setting->assign(settings, format("{}", value.value_or(0.0)));
  if (value.is_string()) return setting->assign(settings, value.value_or(std::string_view()));
  return fail("expected text or a number");
}

std::optional<std::string> in_xdg_folder(const char* variable, std::string_view under_home) {
  if (const auto folder = get_variable(variable); folder && folder->starts_with('/')) return *folder + "/runmeter";
  if (const auto home = get_variable("HOME")) return format("{}/{}/runmeter", *home, under_home);
  return std::nullopt;
}

Result<Settings> load_file() {
  const auto named = get_variable("RUNMETER_CONFIG");
  const auto folder = in_xdg_folder("XDG_CONFIG_HOME", ".config");
  if (!named && !folder) return Settings{};
  const auto path = named ? *named : folder.value_or("") + "/config.toml";
  if (!named && !status_of(path)) return Settings{};
  return read_file(path, kMiB).and_then([&](const std::string& text) { return parse_settings(text, path); });
}

}  // namespace

Result<Settings> parse_settings(std::string_view toml, std::string_view path) {
  Settings settings;
  try {
    for (const auto& [key, value] : toml::parse(toml)) {
      if (const auto assigned = assign(settings, key.str(), value); !assigned) {
        return fail(format("{}:{}: {}: {}", path, key.source().begin.line, key.str(), assigned.error().message));
      }
    }
  } catch (const toml::parse_error& error) {
    return fail(format("{}:{}: {}", path, error.source().begin.line, error.description()));
  }
  return settings;
}

Result<Settings> load_settings() {
  auto settings = load_file();
  for (const auto& setting : kSettings) {
    const auto text = get_variable(setting.variable);
    if (!settings || !text) continue;
    if (const auto assigned = setting.assign(*settings, *text); !assigned) {
      return fail(format("{}: {}", setting.variable, assigned.error().message));
    }
  }
  return settings;
}

Result<std::string> find_home() {
  if (auto home = get_variable("RUNMETER_HOME")) return *home;
  if (auto home = in_xdg_folder("XDG_DATA_HOME", ".local/share")) return *home;
  return fail("neither RUNMETER_HOME nor HOME is set");
}

}  // namespace runmeter
