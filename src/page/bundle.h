#pragma once

#include <string_view>

namespace runmeter {

// The build makes these from web/. They are empty in a build without the page.

std::string_view page_script();
std::string_view page_style();

}  // namespace runmeter
