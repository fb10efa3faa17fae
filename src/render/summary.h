#pragma once

// What a summary says, apart from how a terminal or Markdown lays it out. Its text is not yet escaped.

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/report.h"
#include "render/phase_table.h"

namespace runmeter {

enum class Detail : uint8_t { compact, full };

struct ResourceRow {
  std::string label;
  std::vector<float> timeline;
  double top = 0;  // of the sparkline's scale; 0 fits it to the data
  std::string now;
  std::string mean;
  std::string peak;
  std::string context;
};

struct ProgramRow {
  std::string name;
  std::string cpu;
  std::string share;
  std::string peak;
};

struct Summary {
  std::vector<ResourceRow> resources;
  std::vector<ProgramRow> programs;
  TextTable phases;
  TextTable caches;
  std::vector<std::string> alerts;
  std::vector<Label> facts;
  std::vector<std::string> notes;
};

Summary summarize(const Report& report, Detail detail);

}  // namespace runmeter
