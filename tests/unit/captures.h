#pragma once

#include <map>

#include <gtest/gtest.h>

#include "base/scan.h"
#include "os/environment.h"
#include "unit/fake_machine.h"

namespace runmeter {

/// Replays what real machines printed. The captures are other people's data, in the folder that RUNMETER_TEST_DATA
/// names.
struct CaptureTest : testing::Test, FakeMachine {
  void SetUp() override {
    if (!get_variable("RUNMETER_TEST_DATA")) GTEST_SKIP() << "RUNMETER_TEST_DATA is not set";
  }
  static std::string locate(const std::string& name) { return data_path("captures/" + name); }
  static std::string data_path(const std::string& name) {
    return get_variable("RUNMETER_TEST_DATA").value() + "/" + name;
  }
  static std::string read_data(const std::string& name) { return read_file(data_path(name)).value(); }

  /// Each line of such a capture is a path below /sys, a tab, and one line of that file.
  void lay_out_sysfs(const std::string& name) const {
    std::map<std::string_view, std::string> contents;
    const auto text = read_file(locate("sysfs/" + name + ".tsv")).value();
    for (auto line : split(text, '\n')) {
      auto& content = contents[take_until(line, '\t')];
      content += std::string(line) + '\n';
    }
    files.remove("sys");
    for (const auto& [path, content] : contents) files.write("sys/" + std::string(path), content);
  }
};

}  // namespace runmeter
