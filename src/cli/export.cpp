#include <unistd.h>

#include "base/format.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/find_run.h"
#include "cli/output_file.h"
#include "history/recording_reader.h"
#include "os/mapped_file.h"
#include "render/words.h"

namespace runmeter {
namespace {

class Export {
 public:
  Export(const std::string& path, const Report& report, Exporter& exporter, const OutputFile& output)
      : path_(path), report_(report), exporter_(exporter), output_(output) {}

  Result<> run() {
    exporter_.begin(text_);
    for (size_t pass = 0; pass < exporter_.passes() && status_; ++pass) {
      int64_t left = report_.samples;
      const auto read = RecordingReader::open(path_, RecordingReader::Samples::skip,
                                              [&](const Run&, const Block& block) { add(block, left); });
      if (!read) return fail(read.error());
      if (left > 0 && status_) return fail(format("{} changed while it was exported", path_));
      while (status_ && exporter_.end_pass(text_)) flush();
    }
    flush();
    return status_;
  }

 private:
  /// A recording that is still growing is exported as it stood at the start.
  void add(const Block& block, int64_t& left) {
    const auto rows = std::min(block.rows(), static_cast<size_t>(left));
    if (rows == 0 || !status_) return;
    if (rows < block.rows()) {
      exporter_.add(block.slice(0, rows), text_);
    } else {
      exporter_.add(block, text_);
    }
    left -= static_cast<int64_t>(rows);
    done_ += static_cast<double>(rows);
    flush();
  }

  void flush() {
    if (status_) status_ = output_.write(text_);
    text_.clear();
    const double total = static_cast<double>(report_.samples) * static_cast<double>(exporter_.passes());
    progress_.tell([&] { return format("exporting: {}", format_percent(done_ / total)); });
  }

  const std::string& path_;
  const Report& report_;
  Exporter& exporter_;
  const OutputFile& output_;
  std::string text_;
  Result<> status_;
  double done_ = 0;
  Progress progress_;
};

Result<std::string> find_plain_file(const ReadArguments& arguments) {
  auto path = find_run_anywhere(arguments);
  if (path && !status_of(*path).value_or(FileStatus{}).regular)
    return fail(format("{} is not a file that can be read twice", *path));
  return path;
}

}  // namespace

int command_export(const ReadArguments& arguments, RecordingPart part) {
  const auto path = find_plain_file(arguments);
  if (!path) return complain(path.error());
  const auto reader = RecordingReader::open_quickly(*path);
  if (!reader) return complain(reader.error());
  const auto output = arguments.output.value_or("-");
  if (output == "-" && isatty(STDOUT_FILENO) != 0) return complain({"a recording is not text; name a file with -o"});
  const auto write = [&](std::string_view bytes) { return write_output(output, bytes); };
  const auto done = part == RecordingPart::summary
                        ? write((*reader)->summary())
                        : MappedFile::open(*path).and_then([&](const MappedFile& file) { return write(file.bytes()); });
  return done ? 0 : complain(done.error());
}

int command_export(const ReadArguments& arguments, const ExportFormat& wanted) {
  const auto path = find_plain_file(arguments);
  if (!path) return complain(path.error());
  const auto reader = RecordingReader::open_quickly(*path);
  if (!reader) return complain(reader.error());
  const auto& run = (*reader)->run();
  if (run.pruned) {
    return complain(
        {"the history has only this run's summary, because it was pruned, imported as a row or recorded with -o; "
         "export its file, or use runmeter show --json"});
  }
  const auto report = (*reader)->report();
  if (const auto damage = describe(report.damage)) notify(*damage);
  auto output = OutputFile::open(arguments.output.value_or("-"));
  if (!output) return complain(output.error());
  const auto exporter = wanted.make({report, run.series});
  const auto done = Export(*path, report, *exporter, *output).run().and_then([&] { return output->finish(); });
  return done ? 0 : complain(done.error());
}

}  // namespace runmeter
