#include "history/intake.h"

#include <unistd.h>

#include <algorithm>

#include "analysis/analyse.h"
#include "analysis/past.h"
#include "analysis/summarizer.h"
#include "format/encoder.h"
#include "history/job_index.h"
#include "history/pruning.h"
#include "history/recording_writer.h"

namespace runmeter {

std::string encode_recording(Run& run, const Block& samples) {
  std::string bytes;
  Encoder().append_news(bytes, run);
  Summarizer summarizer;
  for (size_t first = 0; first < samples.rows(); first += Block::kUsualRows) {
    const auto block = samples.slice(first, Block::kUsualRows);
    summarizer.add(run, block);
    Encoder::append_block(bytes, block);
  }
  run.digest = summarizer.digest();
  Encoder::append_close(bytes, run, true);
  return bytes;
}

Result<Intake> Intake::open(const History& history) {
  const auto entries = make_directory(history.folder()).and_then([&] { return history.entries(); });
  if (!entries) return fail(entries.error());
  complete_index(history);
  Intake intake(history);
  for (const auto& entry : *entries) intake.entries_.emplace(entry.id(), entry);
  return intake;
}

std::optional<std::string> Intake::find(const std::string& id) const {
  const auto found = entries_.find(id);
  return found == entries_.end() ? std::nullopt : std::optional(history_.path_of(found->second));
}

Result<> Intake::add(const Run& run, std::string_view bytes) {
  // The id becomes part of a file's name.
  const auto& id = run.identity.id;
  if (id.empty() || id.size() > 64 || id.find_first_not_of("0123456789abcdef") != std::string::npos)
    return fail("the recording has no valid id");
  if (added_.empty()) mark_index(history_, false);
  const auto entry = History::entry_for(run.identity, run.pruned);
  if (auto written = replace_file(history_.path_of(entry), bytes, false); !written) return written;
  if (const auto earlier = find(id); earlier && *earlier != history_.path_of(entry)) unlink(earlier->c_str());
  if (!run.pruned) add_to_tally(history_, space_for(std::ssize(bytes)));
  entries_.insert_or_assign(id, entry);
  added_[run.identity.name].push_back(to_past_run(analyse(run, run.digest.value_or(Digest{}), false)));
  return {};
}

void Intake::finish() {
  for (const auto& [name, runs] : added_) index_runs(history_, name, runs);
  mark_index(history_, true);
}

}  // namespace runmeter
