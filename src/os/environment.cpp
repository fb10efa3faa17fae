#include "os/environment.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <random>

#include "base/format.h"
#include "base/scan.h"

namespace runmeter {

std::optional<std::string> get_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

Terminal inspect_terminal(int descriptor) {
  Terminal terminal;
  terminal.interactive = isatty(descriptor) != 0 && get_variable("TERM") != "dumb";
  terminal.color = terminal.interactive && !get_variable("NO_COLOR");
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 && size.ws_row > 0) {
    terminal.columns = size.ws_col;
    terminal.rows = size.ws_row;
  }
  const auto columns = parse_count(get_variable("COLUMNS").value_or("")).value_or(0);
  if (columns > 0) terminal.columns = columns;
  return terminal;
}

std::string random_id() {
  // Named, because the default source asks the processor with CPUID, which is slow in a virtual machine.
  std::random_device source("getentropy");
  return format("{:08x}{:08x}", source(), source());
}

}  // namespace runmeter
