#include <unistd.h>

#include <chrono>
#include <thread>

#include "base/format.h"
#include "base/scan.h"
#include "cli/assess.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/find_run.h"
#include "history/recording_reader.h"
#include "os/environment.h"
#include "render/json.h"
#include "render/terminal.h"

namespace runmeter {
namespace {

constexpr std::chrono::milliseconds kRefresh{200};

/// Draws over its previous picture, and leaves nothing to restore when interrupted.
class Redrawer {
 public:
  std::string draw(std::string_view picture, size_t most_lines) {
    auto out = lines_ > 0 ? format("\x1b[{}F", lines_) : "";
    for (lines_ = 0; !picture.empty() && lines_ < most_lines; ++lines_)
      out += format("\x1b[2K{}\n", take_line(picture));
    return out + "\x1b[J";
  }

 private:
  size_t lines_ = 0;
};

std::string render_update(const Report& report, bool json, Redrawer& redrawer) {
  if (json) return render_json(report, JsonLayout::one_line);
  const bool running = report.state == State::running;
  const auto terminal = inspect_terminal(STDOUT_FILENO);
  if (!terminal.interactive && running) return render_progress_line(report);
  auto picture = render_terminal(report, Detail::full, style_for(STDOUT_FILENO));
  if (!terminal.interactive) return picture;
  // Lines that scrolled off the top could not be drawn over.
  return redrawer.draw(picture, running ? terminal.rows.value_or(24) - 1 : SIZE_MAX);
}

}  // namespace

int command_watch(const ReadArguments& arguments) {
  const auto opened = find_run(arguments, true).and_then([](const auto& path) { return RecordingReader::open(path); });
  if (!opened) return complain(opened.error());
  auto& reader = **opened;
  const auto assessor = open_assessor();
  const auto past = assessor.find_past(reader.report());
  Redrawer redrawer;
  for (int64_t shown_samples = 0;;) {
    auto report = reader.report();
    const bool running = report.state == State::running;
    if (report.samples != shown_samples || !running) {
      report.verdict = assessor.assess(report, past);
      if (const int status = print(render_update(report, arguments.json, redrawer)); status != 0) return status;
      shown_samples = report.samples;
    }
    if (!running) return 0;
    std::this_thread::sleep_for(kRefresh);
    if (const auto read = reader.catch_up(); !read) return complain(read.error());
  }
}

}  // namespace runmeter
