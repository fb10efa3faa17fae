#pragma once

#include <string>
#include <string_view>

namespace runmeter {

/// Removed with its contents at the end.
class TempFolder {
 public:
  /// By default in the system's folder for such things.
  explicit TempFolder(std::string_view parent = {});
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string operator/(std::string_view name) const;
  /// In place, so that open descriptors see the change. Makes the folders that it needs.
  void write(std::string_view name, std::string_view text) const;
  void link(std::string_view name, const std::string& target) const;
  void remove(std::string_view name) const;
  [[nodiscard]] std::string read(std::string_view name) const;

 private:
  std::string path_;
};

}  // namespace runmeter
