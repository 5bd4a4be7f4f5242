# Programs that hold a second, instrumented copy of the code that they test.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  return()
endif()

# ingot_instrument(PROGRAM TARGET PATTERN) builds TARGET's sources that match PATTERN again, as
# PROGRAM's flags say. The linker prefers these objects to those in TARGET's archive.
function(ingot_instrument program target pattern)
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX ${pattern})
  list(TRANSFORM sources PREPEND ${folder}/)
  set(copy ${program}_${target})
  add_library(${copy} OBJECT EXCLUDE_FROM_ALL ${sources})
  foreach(source IN LISTS sources)
    foreach(property UNITY_GROUP SKIP_UNITY_BUILD_INCLUSION)
      get_property(value SOURCE ${source} TARGET_DIRECTORY ${target} PROPERTY ${property})
      set_property(SOURCE ${source} PROPERTY ${property} ${value})
    endforeach()
  endforeach()
  add_dependencies(${copy} ${target})
  target_include_directories(${copy} SYSTEM PRIVATE $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
  target_compile_definitions(${copy} PRIVATE $<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>)
  target_compile_options(${copy} PRIVATE $<TARGET_PROPERTY:${program},COMPILE_OPTIONS>)
  # Or clang-tidy would read each file twice.
  set_target_properties(${copy} PROPERTIES EXPORT_COMPILE_COMMANDS OFF ${ARGN})
  target_link_libraries(${program} PRIVATE ${copy})
endfunction()

function(ingot_sanitize program sanitizers)
  target_compile_options(${program} PRIVATE -fsanitize=${sanitizers} -fno-sanitize-recover=all
    -fno-sanitize=vptr -gline-tables-only ${ARGN})
  target_link_options(${program} PRIVATE -fsanitize=${sanitizers})
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/runtime)
endfunction()

# One source for all of the runtime takes a third of the time.
set(unity UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

# The sanitizers' libraries are needed only for tests, so the test itself builds the program.
add_executable(ingot-races EXCLUDE_FROM_ALL Races.cpp)
ingot_sanitize(ingot-races thread -O0)
ingot_instrument(ingot-races ingot_runtime "\\.cpp$" ${unity})
target_link_libraries(ingot-races PRIVATE ingot_samples)
add_test(NAME races COMMAND sh -c [["$0" --build "$1" --target ingot-races && "$2"]]
  ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} $<TARGET_FILE:ingot-races>)
set_tests_properties(races PROPERTIES RUN_SERIAL ON)

if(TARGET ingot-run)
  add_executable(ingot-fuzz-data EXCLUDE_FROM_ALL FuzzData.cpp)
  # Where codegen/support finds abi.h.
  target_include_directories(ingot-fuzz-data PRIVATE ${PROJECT_SOURCE_DIR}/runtime/include/ingot)
  ingot_sanitize(ingot-fuzz-data fuzzer,address,undefined -O1)
  ingot_instrument(ingot-fuzz-data ingot_runtime "\\.cpp$" ${unity})
  ingot_instrument(ingot-fuzz-data ingot-run "^(Elements|FileKinds|Npy|Text|Zip)\\.cpp$" ${unity})
  find_package(ZLIB REQUIRED)
  target_link_libraries(ingot-fuzz-data PRIVATE ingot_samples ${INGOT_MINIZIP} ZLIB::ZLIB)
endif()

if(INGOT_BUILD_COMPILER)
  add_executable(ingot-fuzz-models EXCLUDE_FROM_ALL FuzzModels.cpp)
  # The assertions in LLVM's headers catch what ASan cannot: a bad cast, or an index past the size
  # of a SmallVector. Instrumenting those headers as well would double the time to build and to run.
  set(ignored ${CMAKE_CURRENT_SOURCE_DIR}/ignored.txt)
  ingot_sanitize(ingot-fuzz-models fuzzer,address,undefined -O0 -UNDEBUG -D_GLIBCXX_ASSERTIONS
    -fsanitize-ignorelist=${ignored} -fsanitize-coverage-ignorelist=${ignored})
  target_link_libraries(ingot-fuzz-models PRIVATE ingot_compiler)

  ingot_instrument(ingot-fuzz-models ingot_compiler "^import/.*\\.cpp$")
  # Shapes are inferred and verified here. IngotOps.cpp is generated code.
  ingot_instrument(ingot-fuzz-models ingot_dialect "^ingot/([^I]|Ind).*\\.cpp$")
  ingot_instrument(ingot-fuzz-models ingot_codegen "^target/Tuning\\.cpp$")
  set(copies ingot-fuzz-models_ingot_dialect ingot-fuzz-models_ingot_compiler)
  # A compiler cache has no use for a precompiled header of these flags alone.
  set_target_properties(${copies} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP CXX_COMPILER_LAUNCHER "")
  get_target_property(headers ingot_precompiled PRECOMPILE_HEADERS)
  target_precompile_headers(ingot-fuzz-models_ingot_dialect PRIVATE ${headers} <dialect/ingot/IngotOps.h>)
  target_precompile_headers(ingot-fuzz-models_ingot_compiler REUSE_FROM ingot-fuzz-models_ingot_dialect)
endif()
