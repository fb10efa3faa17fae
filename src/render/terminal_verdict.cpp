#include "render/terminal_verdict.h"

#include "base/escape.h"
#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "render/snippets.h"
#include "render/verdict_summary.h"
#include "render/words.h"

namespace runmeter {
namespace {

constexpr size_t kIndent = 2;
constexpr size_t kFindingsInBrief = 5;

void say(Screen& screen, const std::string& text, Ink ink) {
  if (!text.empty()) screen.paragraph(text, ink, kIndent, 2);
}

void draw_findings(Screen& screen, std::span<const Finding> findings, Detail detail) {
  const bool full = detail == Detail::full;
  const auto shown = full ? findings : findings.first(std::min(findings.size(), kFindingsInBrief));
  for (const auto& finding : shown) {
    const bool info = finding.severity == Severity::info;
    const auto source = full ? format(" ({})", describe_source(finding)) : "";
    say(screen, format("{} {} {}{}", info ? "-" : "!", finding.message, finding.action, source),
        info ? Ink::plain : Ink::alarm);
  }
  if (shown.size() < findings.size())
    say(screen, format("- {} more: runmeter show", findings.size() - shown.size()), Ink::faint);
}

void draw_servers(Screen& screen, const Verdict& verdict) {
  if (!verdict.advice || verdict.advice->servers.empty()) return;
  draw_table(screen, tabulate_proposals(*verdict.advice), 1, kIndent);
  screen.blank_line();
}

}  // namespace

void draw_verdict(Screen& screen, const Report& report, Detail detail) {
  const auto& verdict = report.verdict;
  if (!verdict.advice && verdict.why_no_advice.empty()) return;
  screen.blank_line();
  if (detail == Detail::full) {
    draw_table(screen, tabulate_history(report), 1, kIndent);
    screen.blank_line();
    draw_servers(screen, verdict);
    for (const auto& line : explain_advice(verdict)) say(screen, line, Ink::faint);
    screen.blank_line();
  }
  draw_findings(screen, verdict.findings, detail);
  say(screen, describe_advice(verdict), Ink::bold);
  say(screen, describe_cost(verdict), Ink::plain);
}

std::string render_terminal_advice(const Verdict& verdict, ScreenStyle style) {
  if (!verdict.advice) return {};
  Screen screen(style);
  screen.paragraph(
      format("{} (project {}): {}", verdict.advice->name, verdict.advice->project, describe_advice(verdict)), Ink::bold,
      0, 2);
  auto text = screen.take() + '\n';
  // Never wrapped or clipped, so that they can be pasted.
  for (const auto& snippet : snippet_formats_for(*verdict.advice))
    text += format("  {:<12}{}\n", snippet.title, snippet.write(*verdict.advice));
  screen = Screen(style);
  screen.blank_line();
  draw_servers(screen, verdict);
  if (verdict.cost) say(screen, describe_cost(verdict), Ink::plain);
  for (const auto& line : explain_advice(verdict)) say(screen, line, Ink::faint);
  return text + screen.take();
}

std::string render_terminal(std::span<const Advice> jobs, ScreenStyle style) {
  TextTable table = {{"job", "project", "request", "runs"}};
  for (const auto& advice : jobs)
    table.push_back({advice.name, advice.project, describe_request(advice), format("{}", advice.runs)});
  // The end of a name is what tells the processes of a workflow apart.
  style.width = SIZE_MAX;
  Screen screen(style);
  draw_table(screen, table, 3, 0);
  return screen.take();
}

std::string render_terminal(const Report& report, const std::vector<Check>& checks, ScreenStyle style) {
  constexpr size_t kMargin = 9;
  Screen screen(style);
  screen.paragraph(format("{} (run {}) {} and {} the check", report.identity.name, short_id(report),
                          describe_outcome(report), passes(checks) ? "passes" : "fails"),
                   passes(checks) ? Ink::bold : Ink::alarm);
  for (const auto& check : checks) {
    screen.paragraph(format("{:<{}}{}: {}", name_of(check.status), kMargin, check.name, check.message),
                     check.status == Check::Status::failed ? Ink::alarm : Ink::plain, kIndent, kMargin);
  }
  return screen.take();
}

std::string render_terminal(const std::vector<Offer>& offers, bool spot, ScreenStyle style) {
  Screen screen(style);
  draw_table(screen, tabulate_offers(offers, spot), 1, 0);
  return screen.take();
}

}  // namespace runmeter
