# The program is copied to other machines, so it takes headers and archives, and shares only zlib.
find_package(ZLIB)
find_library(INGOT_MINIZIP NAMES libminizip.a minizip)
if(NOT ZLIB_FOUND OR NOT INGOT_MINIZIP)
  message(FATAL_ERROR "ingot-run needs zlib and minizip (Debian: zlib1g-dev libminizip-dev)")
endif()
ingot_find_headers(INGOT_MINIZIP_INCLUDE minizip/unzip.h libminizip-dev)
ingot_find_headers(INGOT_CLI11_INCLUDE CLI/CLI.hpp libcli11-dev)
ingot_find_headers(INGOT_JSON_INCLUDE nlohmann/json.hpp nlohmann-json3-dev)

ingot_find_sources(sources)
add_executable(ingot-run ${sources})
# For files and the clock. Models are run through the public API alone.
target_include_directories(ingot-run PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_include_directories(ingot-run SYSTEM PRIVATE
  ${INGOT_MINIZIP_INCLUDE} ${INGOT_CLI11_INCLUDE} ${INGOT_JSON_INCLUDE})
target_link_libraries(ingot-run PRIVATE ingot_runtime ${INGOT_MINIZIP} ZLIB::ZLIB)
ingot_unite_folders(ingot-run)
