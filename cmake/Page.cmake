# The library page_bundle holds the script and the style that web/ is bundled into.
set(web ${PROJECT_SOURCE_DIR}/web)
set(bundle ${PROJECT_BINARY_DIR}/page_bundle_${RUNMETER_PAGE}.cpp)

if(RUNMETER_PAGE)
  find_program(NODE NAMES node nodejs REQUIRED)
  if(NOT EXISTS ${web}/node_modules/esbuild)
    message(FATAL_ERROR "Run scripts/build, or npm ci in web/. -DRUNMETER_PAGE=OFF builds without the page.")
  endif()
  file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${web}/src/*)
  add_custom_command(OUTPUT ${bundle} COMMAND ${NODE} build.mjs ${bundle} WORKING_DIRECTORY ${web}
                     DEPENDS ${web_sources} ${web}/build.mjs ${web}/package-lock.json COMMENT "Bundling the page")
else()
  file(CONFIGURE OUTPUT ${bundle} CONTENT [[
#include "page/bundle.h"
std::string_view runmeter::page_script() { return {}; }
std::string_view runmeter::page_style() { return {}; }
]])
endif()

add_library(page_bundle STATIC ${bundle})
target_include_directories(page_bundle PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(page_bundle PRIVATE -Wno-overlength-strings)
