#pragma once

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "support/child.h"
#include "support/temp_folder.h"

namespace runmeter {

using Json = nlohmann::json;

/// Just long enough for its summary to have a verdict.
inline const Words kBrief = {"sleep", "0.06"};

/// The real binary, with a history of its own, in a folder on a real disk.
class EndToEnd : public testing::Test {
 public:
  [[nodiscard]] ChildOptions options(ChildOptions base = {}) const {
    base.environment = Words{"RUNMETER_HOME=" + folder / "home"} + base.environment;
    base.directory = folder.path();
    return base;
  }
  static Words wrapped(const Words& command, const Words& flags = {}) {
    return Words{kRunmeter, "run"} + flags + Words{"--"} + command;
  }
  static Words shell(const std::string& script) { return {"sh", "-c", script}; }
  /// With runmeter and workload on the path.
  static Words script(const std::string& lines) { return shell("PATH='" + kBinaries + "':$PATH\n" + lines); }

  [[nodiscard]] Finished runmeter(const Words& arguments, const ChildOptions& base = {}) const {
    return run_to_end(Words{kRunmeter} + arguments, options(base));
  }
  [[nodiscard]] Finished wrap(const Words& command, const Words& flags = {}, const ChildOptions& base = {}) const {
    return run_to_end(wrapped(command, flags), options(base));
  }
  /// Null if there is no such run.
  [[nodiscard]] Json show(const Words& which = {}) const {
    const auto shown = runmeter(Words{"show", "--json"} + which);
    return shown.code == 0 ? Json::parse(shown.out) : Json();
  }
  [[nodiscard]] Json record(const Words& command, const Words& flags = {}) const {
    const auto finished = wrap(command, flags);
    EXPECT_EQ(finished.code, 0) << finished.err;
    return show();
  }

  TempFolder folder{kBinaries + "/.."};
};

inline int64_t count_lines(const std::string& text) { return std::ranges::count(text, '\n'); }

}  // namespace runmeter
