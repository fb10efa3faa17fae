#include "render/markdown.h"

#include "base/escape.h"
#include "base/format.h"
#include "render/snippets.h"
#include "render/sparkline.h"
#include "render/summary.h"
#include "render/verdict_summary.h"
#include "render/words.h"

namespace runmeter {
namespace {

constexpr size_t kSparklineWidth = 24;

std::string verdict_in_brief(const Verdict& verdict) {
  std::string out;
  for (const auto& finding : verdict.findings) {
    out += format("- **{}:** {} {} <sub>{}</sub>\n", name_of(finding.severity), escape_markdown(finding.message),
                  escape_markdown(finding.action), escape_markdown(describe_source(finding)));
  }
  if (!out.empty()) out += '\n';
  for (const auto& sentence : {describe_advice(verdict), describe_cost(verdict)}) {
    if (!sentence.empty()) out += escape_markdown(sentence) + "\n\n";
  }
  return out;
}

std::string advice_in_full(const Verdict& verdict) {
  if (!verdict.advice) return {};
  auto out = to_markdown(tabulate_proposals(*verdict.advice)) + '\n';
  // An indented block has no fence that a job's name could close.
  for (const auto& snippet : snippet_formats_for(*verdict.advice))
    out += format("    {:<12}{}\n", snippet.title, snippet.write(*verdict.advice));
  return out;
}

}  // namespace

std::string render_markdown(const Report& report) {
  const auto summary = summarize(report, Detail::full);
  auto out = format("### {} {}\n\n", escape_markdown(report.identity.name), describe_outcome(report));
  for (const auto& alert : summary.alerts) out += format("> **{}**\n\n", escape_markdown(alert));
  out += verdict_in_brief(report.verdict);

  out += "| Resource | Over time | Mean | Peak | |\n|---|---|--:|--:|---|\n";
  for (const auto& row : summary.resources) {
    const auto shape = row.timeline.size() < 2 ? "" : sparkline(row.timeline, row.top, kSparklineWidth);
    out += to_markdown_row({row.label, shape, row.mean, row.peak, row.context});
  }
  out += to_markdown(summary.phases) + to_markdown(summary.caches);
  if (!summary.programs.empty()) out += "\n| Program | CPU | Share | Largest process |\n|---|--:|--:|--:|\n";
  for (const auto& row : summary.programs) out += to_markdown_row({row.name, row.cpu, row.share, row.peak});
  out += to_markdown(tabulate_history(report)) + advice_in_full(report.verdict);

  out += format("\n- **Run:** {}\n", escape_markdown(report.identity.id));
  for (const auto& fact : summary.facts) out += format("- **{}:** {}\n", fact.key, escape_markdown(fact.value));
  auto notes = explain_advice(report.verdict);
  notes.insert(notes.end(), summary.notes.begin(), summary.notes.end());
  for (const auto& note : notes) out += format("\n<sub>{}</sub>\n", escape_markdown(note));
  return out;
}

std::string render_catalogue() {
  std::string out = "| Key | Kind | Meaning |\n|---|---|---|\n";
  for (const auto& metric : catalogue()) {
    const auto* gauge = metric.aggregate == Aggregate::max ? "maximum" : "gauge";
    out += format("| `{}` | {} | {} |\n", metric.key, metric.kind == Kind::counter ? "counter" : gauge,
                  metric.description);
  }
  return out;
}

}  // namespace runmeter
