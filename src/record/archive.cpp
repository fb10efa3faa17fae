#include "record/archive.h"

#include <unistd.h>

#include <cerrno>

#include "base/format.h"
#include "base/units.h"
#include "config/settings.h"
#include "history/pruning.h"

namespace runmeter {

Archive::Archive(const Identity& identity, const std::optional<std::string>& output,
                 std::optional<int64_t> history_limit)
    : history_(find_home().map([](const std::string& home) { return History(home); })), history_limit_(history_limit) {
  std::optional<Error> refusal;
  if (output) {
    auto writer = RecordingWriter::create(*output);
    if (writer) {
      writer_ = std::move(*writer);
      return;
    }
    refusal = writer.error();
  }
  if (const auto opened = open_in_history(identity); !opened) {
    notices_.push_back(format("this run was not saved: {}", refusal.value_or(opened.error()).message));
  } else if (refusal) {
    notices_.push_back(format("{}; this run went to the history instead", refusal->message));
  }
}

Result<> Archive::open_in_history(const Identity& identity) {
  if (!history_) return fail(history_.error());
  const auto path = history_->path_of(History::entry_for(identity, false));
  auto writer = RecordingWriter::create(path);
  if (!writer && writer.error().code == ENOENT) {
    writer = make_directory(history_->folder()).and_then([&] { return RecordingWriter::create(path); });
  }
  if (!writer) return fail(writer.error());
  writer_ = std::move(*writer);
  in_history_ = true;
  return {};
}

void Archive::add_sample(const Run& run, const Sample& sample) {
  if (!writer_) return;
  if (const auto added = writer_->add_sample(run, sample); !added) {
    stop_writing(added.error());
    return;
  }
  saved_any_ = true;
  size_ = writer_->size();
}

void Archive::add_block(const Run& run, const Block& block) {
  if (!writer_) return;
  writer_->add_block(run, block);
  size_ = writer_->size();
  update_tally();  // Now, in case we are killed.
}

void Archive::finish(const Run& run, const Block& rest) {
  if (!writer_) return;
  const bool wants_summary = !in_history_ && history_ && writer_->path() != "/dev/null";
  if (const auto finished = writer_->finish(run, rest); !finished) {
    stop_writing(finished.error());
    return;
  }
  size_ = writer_->size();
  writer_.reset();
  // The user has the file that they asked for, so a history that cannot be written is no news.
  if (wants_summary && make_directory(history_->folder())) {
    static_cast<void>(
        replace_file(history_->path_of(History::entry_for(run.identity, true)), encode_pruned(run), false));
  }
}

void Archive::stop_writing(const Error& error) {
  notices_.push_back(format("this run was {}: {}", saved_any_ ? "saved only in part" : "not saved", error.message));
  if (!saved_any_ && in_history_) unlink(writer_->path().c_str());
  writer_.reset();
}

std::optional<int64_t> Archive::update_tally() {
  if (!in_history_) return 0;
  return add_to_tally(*history_, space_for(size_) - std::exchange(tallied_, space_for(size_)));
}

void Archive::keep_history_within_limit(const Run& run, const Clock& clock) {
  const auto tally = update_tally();
  if (!in_history_ || !history_limit_ || (tally && *tally <= *history_limit_)) return;
  const int64_t pruned = prune(*history_, *history_limit_, run.identity.id, clock);
  if (pruned == 0) return;
  notices_.push_back(format(
      "the history passed its limit of {}, so {} now only a summary; set history_limit to keep more",
      format_bytes(static_cast<double>(*history_limit_)), format_count(pruned, "old run keeps", "old runs keep")));
}

}  // namespace runmeter
