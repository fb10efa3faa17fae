find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(tl-expected REQUIRED)

# For packages that ship no CMake files, or whose files name only a shared library. The static archive is preferred, so
# that runmeter needs nothing but glibc.
function(runmeter_find_library name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  add_library(external::${name} INTERFACE IMPORTED)
  target_include_directories(external::${name} INTERFACE ${${name}_INCLUDE_DIR})
  if(ARGN)
    find_library(${name}_LIBRARY NAMES ${ARGN} REQUIRED)
    target_link_libraries(external::${name} INTERFACE ${${name}_LIBRARY})
  endif()
endfunction()

runmeter_find_library(csv csv.h libcsv.a csv)
runmeter_find_library(protozero protozero/pbf_reader.hpp)
runmeter_find_library(tomlplusplus toml++/toml.h)
runmeter_find_library(utf8proc utf8proc.h libutf8proc.a utf8proc)
runmeter_find_library(xxhash xxhash.h libxxhash.a xxhash)
runmeter_find_library(zstd zstd.h libzstd.a zstd)
