#include "render/terminal.h"

#include <algorithm>

#include "base/escape.h"
#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "render/resource_rows.h"
#include "render/sparkline.h"
#include "render/terminal_verdict.h"
#include "render/words.h"

namespace runmeter {
namespace {

using enum Align;

constexpr size_t kIndent = 2;
constexpr size_t kNarrowestSparkline = 8;
constexpr size_t kWidestSparkline = 40;

void blank_column(std::vector<Row>& rows, size_t column) {
  for (auto& row : rows) row[column].text.clear();
}

void draw_resources(Screen& screen, const std::vector<ResourceRow>& resources, bool live) {
  constexpr size_t kSparkline = 1;
  constexpr size_t kContext = 5;
  std::vector<Row> rows = {{{}, {}, {live ? "now" : "", Ink::faint}, {"mean", Ink::faint}, {"peak", Ink::faint}, {}}};
  for (const auto& resource : resources) {
    rows.push_back({{resource.label},
                    {"", Ink::accent},
                    {live ? resource.now : ""},
                    {resource.mean},
                    {resource.peak},
                    {resource.context}});
  }
  const bool narrow = Screen::table_width(rows, kIndent) + 2 + kNarrowestSparkline > screen.width();
  if (narrow) blank_column(rows, kContext);
  const size_t room = screen.width() - std::min(screen.width(), Screen::table_width(rows, kIndent) + 2);
  for (size_t index = 0; index < resources.size() && room >= kNarrowestSparkline; ++index) {
    const auto& resource = resources[index];
    if (resource.timeline.size() < 2) continue;
    rows[index + 1][kSparkline].text = sparkline(resource.timeline, resource.top, std::min(room, kWidestSparkline));
  }
  screen.table(std::move(rows), {left, left, right, right, right, left}, kIndent);
  if (!narrow) return;
  std::vector<std::string> contexts;
  for (const auto& resource : resources) {
    if (!resource.context.empty()) contexts.push_back(format("{}: {}.", resource.label, resource.context));
  }
  screen.paragraph(join(contexts, " "), Ink::plain, kIndent);
}

void draw_programs(Screen& screen, const std::vector<ProgramRow>& programs) {
  if (programs.empty()) return;
  std::vector<Row> rows = {{{"program", Ink::faint}, {"CPU", Ink::faint}, {}, {"largest", Ink::faint}}};
  for (const auto& program : programs) rows.push_back({{program.name}, {program.cpu}, {program.share}, {program.peak}});
  screen.blank_line();
  screen.table(std::move(rows), {left, right, right, right}, kIndent);
}

std::string describe_age(int64_t started_unix_us, int64_t now_unix_us) {
  if (started_unix_us <= 0) return "-";
  const int64_t seconds = std::max<int64_t>(0, now_unix_us - started_unix_us) / kSecond;
  if (seconds < 60) return format("{}s ago", seconds);
  if (seconds < 3600) return format("{}m ago", seconds / 60);
  if (seconds < 86400) return format("{}h ago", seconds / 3600);
  return format_utc(started_unix_us).substr(0, 10);
}

Row list_row(const Report& report, int64_t now_unix_us) {
  const auto resources = resource_rows(report, Detail::compact);
  auto outcome = short_outcome(report);
  if (report.damage != Damage{}) outcome += ", damaged";
  if (report.pruned && report.samples > 0) outcome += ", pruned";
  if (!report.identity.imported_from.empty()) outcome += ", imported";
  return {{short_id(report), Ink::accent},
          {printable(report.identity.name)},
          {printable(report.identity.project)},
          {describe_age(report.identity.started_unix_us, now_unix_us)},
          {report.untimed ? "-" : format_seconds(report.duration_s)},
          {resources[0].mean},
          {resources[1].peak},
          {report.gpu && report.gpu->utilization ? format_percent(*report.gpu->utilization) : ""},
          {outcome, went_wrong(report) ? Ink::alarm : Ink::plain}};
}

}  // namespace

std::string render_terminal(const Report& report, Detail detail, ScreenStyle style) {
  const auto summary = summarize(report, detail);
  Screen screen(style);
  const auto& name = report.identity.name;
  const auto id = report.identity.id.empty() ? "" : format(" (run {})", short_id(report));
  screen.paragraph(format("runmeter: {} {}{}", name.empty() ? "a job" : name, describe_outcome(report), id),
                   went_wrong(report) ? Ink::alarm : Ink::bold);
  draw_resources(screen, summary.resources, report.state == State::running);
  draw_programs(screen, summary.programs);
  screen.blank_line();
  draw_table(screen, summary.phases, 1, kIndent);
  screen.blank_line();
  draw_table(screen, summary.caches, 1, kIndent);
  screen.blank_line();
  for (const auto& fact : summary.facts)
    screen.paragraph(format("{}: {}", fact.key, fact.value), Ink::plain, kIndent, 2);
  screen.blank_line();
  for (const auto& alert : summary.alerts) screen.paragraph(alert, Ink::alarm, kIndent, 2);
  for (const auto& note : summary.notes) screen.paragraph(note, Ink::faint, kIndent, 2);
  draw_verdict(screen, report, detail);
  return screen.take();
}

std::string render_terminal(std::span<const Checkup> checkups, ScreenStyle style) {
  constexpr size_t kMargin = 9;
  Screen screen(style);
  for (const auto& checkup : checkups) {
    screen.paragraph(format("{:<{}}{}", name_of(checkup.status), kMargin, checkup.source),
                     checkup.status == Checkup::Status::failed ? Ink::alarm : Ink::bold);
    const auto add = [&](std::string_view prefix, const std::string& text, Ink ink) {
      if (!text.empty()) screen.paragraph(format("{}{}", prefix, text), ink, kMargin, 2);
    };
    add("", checkup.detail, Ink::plain);
    add("reads: ", join(checkup.reads, ", "), Ink::faint);
    add("lacks: ", join(checkup.lacks, ", "), Ink::plain);
    add("fix: ", checkup.fix, Ink::accent);
  }
  return screen.take();
}

std::string render_progress_line(const Report& report) {
  std::vector<std::string> parts;
  for (const auto& resource : resource_rows(report, Detail::compact))
    parts.push_back(resource.label + " " + resource.now);
  return printable(format("{:>8}  {}", format_seconds(report.duration_s), join(parts, ", "))) + '\n';
}

std::string render_terminal_list(std::span<const Report> reports, int64_t now_unix_us, ScreenStyle style) {
  constexpr size_t kName = 1;
  constexpr size_t kProject = 2;
  constexpr size_t kStarted = 3;
  std::vector<Row> rows(1);
  const auto* gpu =
      std::ranges::any_of(reports, [](const Report& report) { return report.gpu.has_value(); }) ? "GPU" : "";
  for (const auto* heading : {"run", "name", "project", "started", "time", "mean CPU", "peak memory", gpu, "outcome"}) {
    rows[0].push_back({heading, Ink::faint});
  }
  for (const auto& report : reports) rows.push_back(list_row(report, now_unix_us));

  const auto shrink = [&](size_t column, size_t width) {
    if (Screen::table_width(rows, 0) <= style.width) return;
    for (auto& row : rows) row[column].text = clip(row[column].text, width);
  };
  shrink(kProject, 16);
  shrink(kName, 32);
  shrink(kProject, 0);
  shrink(kName, 16);
  shrink(kStarted, 0);
  Screen screen(style);
  screen.table(std::move(rows), {left, left, left, right, right, right, right, right, left}, 0);
  return screen.take();
}

}  // namespace runmeter
