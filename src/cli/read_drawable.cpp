#include "cli/read_drawable.h"

#include "history/recording_reader.h"

namespace runmeter {

Result<Drawable> read_drawable(const std::string& path) {
  CurveBuilder builder;
  const auto reader =
      RecordingReader::open(path, RecordingReader::Samples::summarize,
                            [&](const Run& run, const Block& block) { builder.add(run.series, block); });
  if (!reader) return fail(reader.error());
  const auto& run = (*reader)->run();
  return Drawable{(*reader)->report(), run.series,
                  run.pruned ? curves_from((*reader)->digest()) : std::move(builder).finish()};
}

}  // namespace runmeter
