#include "render/difference_text.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/escape.h"
#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "render/words.h"

namespace runmeter {
namespace {

constexpr size_t kRowsListed = 10;

std::string in_unit(const Change& change, std::optional<double> value) {
  constexpr std::array kFormatters = {format_seconds, format_bytes, format_percent, format_usd, format_any};
  return value ? kFormatters.at(static_cast<size_t>(change.unit))(*value) : "-";
}

std::string signed_amount(const Change& change) {
  const double size = std::abs(change.delta());
  const auto* sign = change.delta() < 0 ? "-" : "+";
  if (change.unit == Change::Unit::share) return format("{}{:.1f} points", sign, 100 * size);
  const double before = change.before.value_or(0);
  const bool relative = before > 0 && change.after && size < 100 * before && size >= 0.001 * before;
  return format("{}{}{}", sign, in_unit(change, size),
                relative ? format(" ({}{})", sign, format_percent(size / before)) : "");
}

std::string from_to(const Change& change) {
  if (!change.before) return format("is new, with {}", in_unit(change, change.after));
  if (!change.after) return format("is gone, from {}", in_unit(change, change.before));
  return format("went from {} to {}", in_unit(change, change.before), in_unit(change, change.after));
}

std::vector<std::string> tell(const Difference& difference) {
  std::vector<std::string> sentences;
  for (const auto& figure : difference.figures) {
    if (!figure.significant) continue;
    auto sentence = format("{} {}: {}.", figure.label, from_to(figure), signed_amount(figure));
    const auto add = [&](std::string_view key, const std::optional<Change>& part, std::string_view what) {
      if (figure.key == key && part) sentence += format(" {} {} {}.", what, part->label, from_to(*part));
    };
    add("duration_s", difference.phase_to_blame, "The phase");
    add("cpu.seconds", difference.program_to_blame, "The program");
    add("memory.peak_bytes", difference.memory_to_blame, "The program");
    sentences.push_back(std::move(sentence));
  }
  if (!sentences.empty()) return sentences;
  const auto significant = [](const std::vector<Change>& parts) {
    return std::ranges::any_of(parts, &Change::significant);
  };
  return {significant(difference.phases) || significant(difference.programs)
              ? "The totals differ by no more than noise, though some parts do."
              : "Nothing differs by more than noise."};
}

TextTable tabulate(std::string heading, const std::vector<Change>& changes, const Compared& compared,
                   bool absence_counts) {
  TextTable table = {{std::move(heading), compared.against_history ? "usual" : short_id(compared.baseline.back()),
                      short_id(compared.subject), "change", ""}};
  for (const auto& change :
       std::span(changes).first(absence_counts ? std::min(changes.size(), kRowsListed) : changes.size())) {
    const double largest = std::max(change.before, change.after).value_or(0);
    if (largest == 0 || (absence_counts && largest <= change.noise)) continue;
    const bool comparable = (absence_counts || (change.before && change.after)) && change.delta() != 0;
    const auto* verdict = change.significant ? "changed" : "noise";
    table.push_back({clip(printable(change.label), 48), in_unit(change, change.before), in_unit(change, change.after),
                     comparable ? signed_amount(change) : "", comparable ? verdict : ""});
  }
  return tidy(std::move(table));
}

}  // namespace

DifferenceText describe(const Compared& compared) {
  const auto& difference = compared.difference;
  const auto name_of_run = [](const Report& run) { return format("{} (run {})", run.identity.name, short_id(run)); };
  const auto earlier = compared.baseline.size() == 1
                           ? "its last successful run"
                           : format("the median of its last {} successful runs", compared.baseline.size());
  DifferenceText text{.title = format("{} against {}", name_of_run(compared.subject),
                                      compared.against_history ? earlier : name_of_run(compared.baseline.back())),
                      .sentences = tell(difference),
                      .tables = {tabulate("figure", difference.figures, compared, false),
                                 tabulate("phase", difference.phases, compared, true),
                                 tabulate("CPU of program", difference.programs, compared, true)},
                      .notes = difference.caveats};
  std::erase_if(text.tables, [](const TextTable& table) { return table.empty(); });
  text.notes.push_back(
      difference.noise_runs > 0
          ? format("Noise is what {} runs of the job differ by, and any very small change.", difference.noise_runs)
          : "Noise is taken as 10%, and any very small change. With three successful runs of the job, it is measured.");
  return text;
}

std::string render_terminal(const Compared& compared, ScreenStyle style) {
  const auto text = describe(compared);
  Screen screen(style);
  screen.paragraph(text.title, Ink::bold, 0, 2);
  for (const auto& sentence : text.sentences) screen.paragraph(sentence, Ink::plain, 2, 2);
  for (const auto& table : text.tables) {
    screen.blank_line();
    draw_table(screen, table, 1, 2);
  }
  screen.blank_line();
  for (const auto& note : text.notes) screen.paragraph(note, Ink::faint, 2, 2);
  return screen.take();
}

std::string render_markdown(const Compared& compared) {
  const auto text = describe(compared);
  auto out = format("### {}\n\n", escape_markdown(text.title));
  for (const auto& sentence : text.sentences) out += format("- {}\n", escape_markdown(sentence));
  for (const auto& table : text.tables) out += to_markdown(table);
  for (const auto& note : text.notes) out += format("\n<sub>{}</sub>\n", escape_markdown(note));
  return out;
}

}  // namespace runmeter
