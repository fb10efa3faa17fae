#pragma once

#include <string>
#include <vector>

#include "history/history.h"

namespace runmeter {

/// A recording that a server has yet to get whole.
struct Unsent {
  std::string id;
  std::string server;
  std::string token_mark;  // tells one token from another, and gives neither away
  std::string path;
};

/// The marks of such recordings: a small file for each.
class Outbox {
 public:
  explicit Outbox(const History& history) : history_(history), folder_(history.home() + "/unsent") {}

  [[nodiscard]] Result<> mark(const Unsent& unsent) const;
  void clear(std::string_view id) const;
  [[nodiscard]] std::optional<Unsent> find(const std::string& id) const;
  [[nodiscard]] std::vector<Unsent> list() const;
  /// Its file, or if that has gone or holds another run, the summary in the history.
  [[nodiscard]] std::optional<std::string> find_recording(const Unsent& unsent) const;

 private:
  History history_;
  std::string folder_;
};

}  // namespace runmeter
