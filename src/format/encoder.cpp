#include "format/encoder.h"

#include <algorithm>

#include "format/framing.h"
#include "format/sample_codec.h"
#include "format/schema.h"

namespace runmeter {
namespace {

template <class T>
void append_message(std::string& out, RecordType type, const T& message) {
  append_record(out, type, encode_message(message));
}

}  // namespace

void Encoder::append_news(std::string& out, const Run& run) {
  if (!started_) {
    append_file_header(out);
    append_message(out, RecordType::identity, run.identity);
    started_ = true;
  }
  if (machine_ != run.machine) {
    append_message(out, RecordType::machine, run.machine);
    machine_ = run.machine;
  }
  for (; series_ < run.series.size(); ++series_) {
    append_message(out, RecordType::series, SeriesRecord{static_cast<int64_t>(series_), run.series[series_]});
  }
  for (; caveats_ < run.caveats.size(); ++caveats_) append_message(out, RecordType::caveat, run.caveats[caveats_]);
  for (; events_ < run.events.size(); ++events_) append_message(out, RecordType::event, run.events[events_]);
  for (; phase_marks_ < run.phase_marks.size(); ++phase_marks_)
    append_message(out, RecordType::phase_mark, run.phase_marks[phase_marks_]);
  if (std::exchange(unrecorded_phases_, run.unrecorded_phases) != run.unrecorded_phases)
    append_message(out, RecordType::unrecorded_phases, CountRecord{run.unrecorded_phases});
  if (gpus_ != run.gpus) {
    append_message(out, RecordType::gpus, GpusRecord{run.gpus});
    gpus_ = run.gpus;
  }
  if (caches_ != run.caches) {
    append_message(out, RecordType::caches, CachesRecord{run.caches});
    caches_ = run.caches;
  }
  if (programs_ != run.programs) append_programs(out, run.programs);
}

void Encoder::append_programs(std::string& out, const std::vector<Program>& programs) {
  const auto renamed = std::ranges::mismatch(programs_, programs, {}, &Program::name, &Program::name).in1;
  ProgramsRecord record{.whole_table = renamed != programs_.end()};
  for (size_t index = 0; index < programs.size(); ++index) {
    if (record.whole_table || index >= programs_.size() || programs[index] != programs_[index]) {
      record.programs.push_back(programs[index]);
    }
  }
  append_message(out, RecordType::programs, record);
  programs_ = programs;
}

void Encoder::append_frame(std::string& out, const Sample& sample) {
  append_record(out, RecordType::frame, encode_frame(sample));
}

void Encoder::append_block(std::string& out, const Block& block) {
  if (block.rows() > 0) append_record(out, RecordType::block, encode_block(block));
}

void Encoder::append_close(std::string& out, const Run& run, bool with_digest) {
  if (with_digest && run.digest) append_message(out, RecordType::digest, *run.digest);
  if (run.ending) append_message(out, RecordType::ending, *run.ending);
}

std::string encode_pruned(const Run& run) {
  std::string out;
  Encoder().append_news(out, run);
  append_message(out, RecordType::pruned, run.damage);
  Encoder::append_close(out, run, true);
  return out;
}

}  // namespace runmeter
