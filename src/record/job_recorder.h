#pragma once

#include <span>

#include "os/control_socket.h"
#include "os/line_reader.h"
#include "record/recorder.h"

namespace runmeter {

/// Records a job of several steps until it is told to stop, or the job is gone. It is the whole life of a process.
/// `runner_log` is GitHub's, from its start.
void record_job(const Launch& launch, std::vector<ControlSocket> sockets, std::optional<LineReader> runner_log);

}  // namespace runmeter
