#include "config/settings.h"

#include <algorithm>
#include <array>

#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include "analysis/findings.h"
#include "base/format.h"
#include "base/scan.h"
#include "config/server_address.h"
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

Result<std::string> as_text(std::string_view text) { return std::string(text); }

Result<bool> parse_flag(std::string_view text) {
  if (among("true yes 1", to_lower(text))) return true;
  if (among("false no 0", to_lower(text))) return false;
  return fail(format("'{}' is neither true nor false", text));
}

Result<int64_t> parse_history_limit(std::string_view text) {
  // Someone who writes 500 means MiB or runs, and would lose every series.
  const double bare = parse_number(trim(text)).value_or(0);
  if (bare > 0 && bare < kMiB) return fail(format("{} would be bytes; give a unit, as in 500M or 2G", text));
  return parse_bytes(text);
}

/// Parses the text into the member that `Path` leads to.
template <auto Parse, auto... Path>
Result<> into(Settings& settings, std::string_view text) {
  return Parse(text).map([&](auto value) { (settings.*....*Path) = std::move(value); });
}

constexpr auto kSettings = std::to_array<Setting>({
    {"project", "RUNMETER_PROJECT", into<as_text, &Settings::project>},
    {"dcgm", "RUNMETER_DCGM", into<as_text, &Settings::dcgm_url>},
    {"server", "RUNMETER_SERVER", into<parse_server, &Settings::server>},
    {"interval", "RUNMETER_INTERVAL", into<parse_interval, &Settings::interval_us>},
    {"dedicated", "RUNMETER_DEDICATED", into<parse_flag, &Settings::dedicated>},
    {"history_limit", "RUNMETER_HISTORY_LIMIT", into<parse_history_limit, &Settings::history_limit_bytes>},
    {"cloud.vendor", "RUNMETER_VENDOR", into<parse_vendor, &Settings::cloud, &Cloud::vendor>},
    {"cloud.region", "RUNMETER_REGION", into<parse_region, &Settings::cloud, &Cloud::region>},
    {"cloud.instance_type", "RUNMETER_INSTANCE_TYPE", into<as_text, &Settings::cloud, &Cloud::instance_type>},
    {"cloud.spot", "RUNMETER_SPOT", into<parse_flag, &Settings::cloud, &Cloud::spot>},
    {"cloud.hourly_price", "RUNMETER_HOURLY_PRICE", into<parse_usd, &Settings::cloud, &Cloud::usd_per_hour>},
    {"servers.vendor", nullptr, into<parse_vendor, &Settings::market, &MarketChoice::vendor>},
    {"servers.region", nullptr, into<parse_region, &Settings::market, &MarketChoice::region>},
    {"servers.arch", nullptr, into<parse_architecture, &Settings::market, &MarketChoice::architecture>},
    {"servers.gpu_vendor", nullptr, into<parse_gpu_vendor, &Settings::market, &MarketChoice::gpu_vendor>},
    {"servers.spot", nullptr, into<parse_flag, &Settings::market, &MarketChoice::spot>},
    {"findings.ignore", nullptr, into<parse_rule_ids, &Settings::thresholds, &Thresholds::ignored>},
});

/// A list becomes its items with commas between them.
std::optional<std::string> to_text(const toml::node& value) {
  if (value.is_boolean()) return value.value_or(false) ? "true" : "false";
  if (value.is_number()) return format("{}", value.value_or(0.0));
  if (!value.is_array()) return value.value<std::string>();
  std::vector<std::string> items;
  for (const auto& item : *value.as_array()) items.push_back(item.value_or(std::string("?")));
  return join(items, ",");
}

Result<> assign(Settings& settings, std::string_view key, const toml::node& value) {
  constexpr std::string_view kThresholds = "findings.";
  const auto* setting = std::ranges::find(kSettings, key, &Setting::key);
  if (setting == kSettings.end() && !key.starts_with(kThresholds)) return fail("no such setting");
  const auto text = value.is_array() && key != "findings.ignore" ? std::nullopt : to_text(value);
  if (!text) return fail("expected text or a number");
  if (setting != kSettings.end()) return setting->assign(settings, *text);
  return set_threshold(settings.thresholds, key.substr(kThresholds.size()), *text);
}

Result<> assign_table(Settings& settings, const toml::table& table, const std::string& prefix, std::string_view path) {
  for (const auto& [key, value] : table) {
    if (prefix.empty() && value.is_table() && among("cloud servers findings", key.str())) continue;
    const auto name = prefix + std::string(key.str());
    if (const auto assigned = assign(settings, name, value); !assigned)
      return fail(format("{}:{}: {}: {}", path, key.source().begin.line, name, assigned.error().message));
  }
  return {};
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
    const auto file = toml::parse(toml);
    auto assigned = assign_table(settings, file, "", path);
    for (const auto& [key, value] : file) {
      if (assigned && value.is_table())
        assigned = assign_table(settings, *value.as_table(), format("{}.", key.str()), path);
    }
    if (!assigned) return fail(assigned.error());
  } catch (const toml::parse_error& error) {
    return fail(format("{}:{}: {}", path, error.source().begin.line, error.description()));
  }
  return settings;
}

Result<Settings> load_settings() {
  auto settings = load_file();
  for (const auto& setting : kSettings) {
    const auto text = setting.variable != nullptr ? get_variable(setting.variable) : std::nullopt;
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
