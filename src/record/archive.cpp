#include "record/archive.h"

#include <unistd.h>

#include <cerrno>

#include "base/format.h"
#include "base/units.h"
#include "config/settings.h"
#include "history/job_index.h"
#include "history/outbox.h"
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
      link_from_history(identity);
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
  const auto path = history_path(identity, false);
  auto writer = RecordingWriter::create(path);
  if (!writer && writer.error().code == ENOENT) {
    writer = make_directory(history_->folder()).and_then([&] { return RecordingWriter::create(path); });
  }
  if (!writer) return fail(writer.error());
  writer_ = std::move(*writer);
  in_history_ = true;
  return {};
}

std::string Archive::history_path(const Identity& identity, bool summary) const {
  return history_->path_of(History::entry_for(identity, summary));
}

/// So that the run can be listed and watched. The user has the file that they asked for, so a failure here is no news.
void Archive::link_from_history(const Identity& identity) {
  linked_ = history_ && writer_->path() != "/dev/null" && make_directory(history_->folder()) &&
            symlink(resolve_path(writer_->path()).c_str(), history_path(identity, false).c_str()) == 0;
}

void Archive::rescue(const Identity& identity) {
  const auto copied =
      history_.and_then([](const History& history) { return make_directory(history.folder()); }).and_then([&] {
        return writer_->copy_to(history_path(identity, false));
      });
  if (!copied) {
    notices_.push_back(
        format("{} was deleted during the run, which is lost: {}", writer_->path(), copied.error().message));
    return;
  }
  if (!in_history_)
    notices_.push_back(format("{} was deleted during the run, which went to the history instead", writer_->path()));
  in_history_ = true;
  linked_ = false;
}

void Archive::add_sample(const Run& run, const Sample& sample) {
  if (!writer_) return;
  if (const auto added = writer_->add_sample(run, sample); !added) {
    stop_writing(added.error());
    return;
  }
  size_ = writer_->size();
  // As it goes, in case we are killed.
  if (!std::exchange(saved_any_, true) || size_ - tallied_ >= 16 * kKiB) update_tally();
}

void Archive::add_block(const Run& run, const Block& block) {
  if (!writer_) return;
  writer_->add_block(run, block);
  size_ = writer_->size();
}

void Archive::finish(const Run& run, const Block& rest) {
  if (!writer_) return;
  if (const auto finished = writer_->finish(run, rest); !finished) {
    stop_writing(finished.error());
    return;
  }
  size_ = writer_->size();
  if (writer_->was_deleted()) rescue(run.identity);
  saved_path_ = in_history_ ? history_path(run.identity, false) : writer_->path();
  if (saved_path_ == "/dev/null") saved_path_.clear();
  writer_.reset();
  if (linked_ && replace_file(history_path(run.identity, true), encode_pruned(run), false)) {
    unlink(history_path(run.identity, false).c_str());
  }
}

void Archive::discard(const Identity& identity) {
  if (writer_ && writer_->path() != "/dev/null") unlink(writer_->path().c_str());
  if (linked_) unlink(history_path(identity, false).c_str());
  writer_.reset();
}

void Archive::index(const Identity& identity, const PastRun& run) const {
  if ((in_history_ || linked_) && saved_any_) index_run(*history_, identity.name, run);
}

void Archive::stop_writing(const Error& error) {
  notices_.push_back(format("this run was {}: {}", saved_any_ ? "saved only in part" : "not saved", error.message));
  if (saved_any_) saved_path_ = writer_->path();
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
  if (const auto unsent = pruned == 0 && tally ? std::ssize(Outbox(*history_).list()) : 0; unsent > 0)
    notices_.push_back(format("the history is over its limit, and keeps {} whole; see runmeter push",
                              format_count(unsent, "unsent run", "unsent runs")));
  if (pruned == 0) return;
  notices_.push_back(format("the history passed its limit of {}, so {} only a summary; set history_limit to keep more",
                            format_bytes(static_cast<double>(*history_limit_)),
                            format_count(pruned, "old run now keeps", "old runs now keep")));
}

}  // namespace runmeter
