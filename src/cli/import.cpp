#include <set>

#include "base/escape.h"
#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/input.h"
#include "config/settings.h"
#include "format/encoder.h"
#include "format/framing.h"
#include "history/intake.h"
#include "history/recording_reader.h"
#include "history/recording_writer.h"

namespace runmeter {
namespace {

/// One file: a recording, or rows that each become one when they are stored.
struct Parcel {
  std::string path;
  std::vector<ImportedRun> rows;
  Run run;
  std::string bytes;
};

Result<Parcel> read_recording(const std::string& path, std::string bytes) {
  const auto reader = RecordingReader::open(path);
  if (!reader) return fail(reader.error());
  if ((*reader)->recorder_alive()) return fail(format("{} is still being recorded", path));
  Parcel parcel{.path = path, .run = (*reader)->run(), .bytes = std::move(bytes)};
  parcel.run.digest = (*reader)->digest();
  return parcel;
}

Result<Parcel> read_parcel(const std::string& path, const ImportOptions& options) {
  auto text = read_input(path);
  if (!text) return fail(text.error());
  if (text->starts_with(kMagic)) return read_recording(path, std::move(*text));
  auto imported = import_text(path, *text, options);
  if (!imported) return fail(imported.error());
  Parcel parcel{.path = path};
  if (auto* series = std::get_if<ImportedSeries>(&*imported)) {
    if (!series->notes.empty()) notify(format("{}: took {}", path, join_as_prose(series->notes)));
    parcel.run = std::move(series->run);
    parcel.bytes = encode_recording(parcel.run, series->samples);
  } else {
    parcel.rows = std::get<std::vector<ImportedRun>>(std::move(*imported));
  }
  return parcel;
}

Result<std::string> store_recording(Intake& intake, const Parcel& parcel) {
  const auto& identity = parcel.run.identity;
  const auto describe = [](const Identity& run) { return format("run {} of {}", run.id.substr(0, 8), run.name); };
  if (const auto known = intake.find(identity.id))
    return format("nothing added; the history already has it as {}",
                  describe(read_identity(*known).value_or(identity)));
  return intake.add(parcel.run, parcel.bytes).map([&] { return "added " + describe(identity); });
}

/// As when sacct is asked again with more fields.
bool tells_more(const ImportedRun& row, const std::string& known_path) {
  const auto known = row.peak_bytes ? read_report(known_path) : fail("");
  return known && (!known->memory.peak || (!known->lower_bounds.empty() && row.why_peak_is_low.empty()));
}

Result<std::string> store_rows(Intake& intake, const Parcel& parcel, const ImportOptions& options) {
  int64_t added = 0;
  std::set<std::pair<std::string_view, std::string_view>> jobs;
  Progress progress;
  for (const auto& row : parcel.rows) {
    if (const auto known = intake.find(row.id); known && !tells_more(row, *known)) continue;
    const auto run = to_run(row, options);
    if (const auto stored = intake.add(run, encode_pruned(run)); !stored) return fail(stored.error());
    jobs.emplace(row.project, row.name);
    progress.tell([&] { return format("{}: {} of {} runs", parcel.path, added, parcel.rows.size()); });
    ++added;
  }
  const int64_t known = std::ssize(parcel.rows) - added;
  if (added == 0) return format("nothing added; the history already has its {}", format_count(known, "run", "runs"));
  return format("added {} of {}{}", format_count(added, "run", "runs"), format_count(std::ssize(jobs), "job", "jobs"),
                known > 0 ? format("; the history already had {} more", known) : "");
}

Result<> write_one_run(const std::vector<Parcel>& parcels, const ImportOptions& options, const std::string& path) {
  const auto& parcel = parcels.front();
  if (parcels.size() > 1 || parcel.rows.size() > 1)
    return fail("-o writes one run, and there are several; leave it out to add them to the history");
  const auto bytes = parcel.rows.empty() ? parcel.bytes : encode_pruned(to_run(parcel.rows.front(), options));
  return write_recording(path, bytes);
}

}  // namespace

int command_import(const ImportArguments& arguments) {
  // Every file is read before any is stored, so that a fault in one leaves the history as it was.
  std::vector<Parcel> parcels;
  for (const auto& path : arguments.files) {
    auto parcel = read_parcel(path, arguments.options);
    if (!parcel) return complain(parcel.error());
    parcels.push_back(std::move(*parcel));
  }
  if (arguments.output) {
    const auto written = write_one_run(parcels, arguments.options, *arguments.output);
    return written ? 0 : complain(written.error());
  }
  auto intake = find_home().and_then([](const std::string& home) { return Intake::open(History(home)); });
  if (!intake) return complain(intake.error());
  std::string told;
  for (const auto& parcel : parcels) {
    const auto outcome =
        parcel.rows.empty() ? store_recording(*intake, parcel) : store_rows(*intake, parcel, arguments.options);
    if (!outcome) return complain({format("{}: {}", parcel.path, outcome.error().message)});
    told += printable(format("{}: {}", parcel.path, *outcome)) + '\n';
  }
  intake->finish();
  return print(told);
}

}  // namespace runmeter
