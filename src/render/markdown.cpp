#include "render/markdown.h"

#include "base/escape.h"
#include "base/format.h"
#include "render/sparkline.h"
#include "render/summary.h"
#include "render/words.h"

namespace runmeter {
namespace {

constexpr size_t kSparklineWidth = 24;

std::string table_row(std::initializer_list<std::string_view> cells) {
  std::string line = "|";
  for (const auto cell : cells) line += format(" {} |", escape_markdown(cell));
  return line + '\n';
}

}  // namespace

std::string render_markdown(const Report& report) {
  const auto summary = summarize(report, Detail::full);
  auto out = format("### {} {}\n\n", escape_markdown(report.identity.name), describe_outcome(report));
  for (const auto& alert : summary.alerts) out += format("> **{}**\n\n", escape_markdown(alert));

  out += "| Resource | Over time | Mean | Peak | |\n|---|---|--:|--:|---|\n";
  for (const auto& row : summary.resources) {
    const auto shape = row.timeline.size() < 2 ? "" : sparkline(row.timeline, row.top, kSparklineWidth);
    out += table_row({row.label, shape, row.mean, row.peak, row.context});
  }
  if (!summary.programs.empty()) out += "\n| Program | CPU | Share | Largest process |\n|---|--:|--:|--:|\n";
  for (const auto& row : summary.programs) out += table_row({row.name, row.cpu, row.share, row.peak});

  out += format("\n- **Run:** {}\n", escape_markdown(report.identity.id));
  for (const auto& fact : summary.facts) out += format("- **{}:** {}\n", fact.key, escape_markdown(fact.value));
  for (const auto& note : summary.notes) out += format("\n<sub>{}</sub>\n", escape_markdown(note));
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
