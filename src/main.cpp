#include <exception>

#include "cli/command_line.h"
#include "cli/console.h"

int main(int argc, char** argv) try {
  return runmeter::run_command_line({argv + 1, argv + argc});
} catch (const std::exception& error) {
  return runmeter::complain({error.what()});
}
