#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "collect/process.h"

namespace runmeter {

/// A process's part in a pool of pages that several may map.
struct MemoryShare {
  int64_t size = 0;
  int64_t shared = 0;  // at most this much of it is mapped by others too
};

/// A process of the job, with what each stage of a look remembers of it.
struct Member {
  std::unique_ptr<Process> process;

  // ProcessTree
  Member* parent = nullptr;  // null if that is outside the job
  bool newborn = true;       // first seen in this look
  bool due = true;           // must be read in the next sweep
  bool refreshed = false;    // was read in this look
  bool gone = false;

  // JobMemory
  Footprint before;  // at the previous look
  int64_t faults_before = 0;
  int64_t family = 0;  // processes forked from one exec, which may share anonymous pages; 0 for none
  int64_t family_stack = 0;
  bool family_forked = false;
  MemoryShare anonymous;
  MemoryShare shmem;
  int64_t peak_bytes = 0;  // since it became the program that it is

  // ProgramTable
  int64_t credited_cpu_us = 0;
  std::string credited_name;
};

/// Parents come before their children.
using Members = std::vector<std::unique_ptr<Member>>;

}  // namespace runmeter
