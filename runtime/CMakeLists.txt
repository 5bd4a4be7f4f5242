ingot_add_schema(ingot_artifact_schema core/artifact.fbs)

# Only headers are used from both.
ingot_find_headers(INGOT_XXHASH_INCLUDE xxhash.h libxxhash-dev)
ingot_find_headers(INGOT_OPENCL_INCLUDE CL/cl.h opencl-c-headers)
find_package(Threads REQUIRED)

ingot_find_sources(sources)
if(WIN32)
  list(FILTER sources EXCLUDE REGEX ^os/posix/)
else()
  list(FILTER sources EXCLUDE REGEX ^os/windows/)
endif()
add_library(ingot_runtime STATIC ${sources})

# The sources are built again, to export the C API and to be optimised as a whole.
add_library(ingot_runtime_shared SHARED ${sources})
include(CheckIPOSupported)
check_ipo_supported(RESULT has_ipo LANGUAGES CXX)
target_compile_definitions(ingot_runtime_shared PRIVATE INGOT_EXPORT_API)
# CMake would ask Clang for ThinLTO, which leaves the library a tenth larger.
set(lto $<$<AND:$<CONFIG:Release>,$<BOOL:${has_ipo}>>:-flto>)
if(NOT APPLE)
  target_link_options(ingot_runtime_shared PRIVATE
    LINKER:--gc-sections LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()
if(NOT APPLE AND NOT WIN32)
  target_compile_options(ingot_runtime_shared PRIVATE ${lto} -fno-plt)
  target_link_options(ingot_runtime_shared PRIVATE ${lto})
endif()
include(CheckLinkerFlag)
check_linker_flag(CXX LINKER:--icf=all INGOT_LINKER_FOLDS_CODE)
if(INGOT_LINKER_FOLDS_CODE)
  target_link_options(ingot_runtime_shared PRIVATE LINKER:--icf=all)
endif()
set_target_properties(ingot_runtime_shared PROPERTIES
  OUTPUT_NAME ingot_runtime
  SOVERSION 0
  EXPORT_COMPILE_COMMANDS OFF
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

foreach(name runtime runtime_shared)
  add_library(Ingot::${name} ALIAS ingot_${name})
  target_include_directories(ingot_${name}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE .)
  target_include_directories(ingot_${name} SYSTEM PRIVATE
    ${INGOT_XXHASH_INCLUDE} ${INGOT_OPENCL_INCLUDE})
  target_compile_definitions(ingot_${name} PRIVATE INGOT_VERSION="${PROJECT_VERSION}")
  # The time goes to the model's code, so the runtime's own is kept small.
  target_compile_options(ingot_${name} PRIVATE
    -fno-exceptions -fno-rtti -ffunction-sections -fdata-sections $<$<CONFIG:Release>:-Oz>)
  target_link_libraries(ingot_${name} PRIVATE
    $<BUILD_INTERFACE:ingot_artifact_schema> Threads::Threads ${CMAKE_DL_LIBS})
  if(WIN32)
    target_compile_definitions(ingot_${name} PRIVATE _WIN32_WINNT=0x0A00 NOMINMAX)
    # MinGW checks formats against an older printf than the one that it links.
    target_compile_options(ingot_${name} PRIVATE -Wno-format)
    target_link_libraries(ingot_${name} PRIVATE synchronization)
  endif()
  set_target_properties(ingot_${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
endforeach()
set_source_files_properties(cpu/ThreadPool.cpp core/Checksum.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
