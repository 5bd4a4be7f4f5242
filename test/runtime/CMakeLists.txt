find_package(GTest CONFIG)
if(NOT TARGET GTest::gmock_main)
  message(FATAL_ERROR "The tests need GoogleTest (Debian: libgtest-dev libgmock-dev)")
endif()

include_directories(${PROJECT_SOURCE_DIR}/runtime ${PROJECT_SOURCE_DIR}/runtime/include)
include_directories(SYSTEM ${INGOT_OPENCL_INCLUDE})

add_library(ingot_sample_object MODULE support/NativeModel.c)
target_compile_definitions(ingot_sample_object PRIVATE GAIN=1)
# A different model, which dlclose cannot unload.
add_library(ingot_sticky_object MODULE support/NativeModel.c)
target_compile_definitions(ingot_sticky_object PRIVATE GAIN=2)
target_link_options(ingot_sticky_object PRIVATE LINKER:-z,nodelete)
add_library(ingot_echo_object MODULE support/Echo.c)
add_library(ingot_mock_opencl MODULE support/MockOpenCl.cpp)
target_link_libraries(ingot_mock_opencl PRIVATE ${CMAKE_DL_LIBS})

add_library(ingot_samples STATIC support/Sample.cpp)
target_link_libraries(ingot_samples PUBLIC ingot_runtime ingot_artifact_schema)
foreach(module ingot_sample_object ingot_sticky_object ingot_echo_object ingot_mock_opencl)
  string(TOUPPER ${module} macro)
  target_compile_definitions(ingot_samples PUBLIC ${macro}="$<TARGET_FILE:${module}>")
  add_dependencies(ingot_samples ${module})
endforeach()

add_executable(ingot-write-samples support/WriteSamples.cpp)
target_link_libraries(ingot-write-samples PRIVATE ingot_samples)

add_executable(ingot-runtime-tests
  AllocationTest.cpp
  ApiTest.cpp
  CpuTest.cpp
  ForkTest.cpp
  LendingTest.cpp
  ModelTest.cpp
  OpenClTest.cpp
  ProgramCacheTest.cpp
  SessionTest.cpp
  support/Fixture.cpp
  support/Resources.cpp)
target_link_libraries(ingot-runtime-tests PRIVATE ingot_samples GTest::gmock_main)
# Optimising GoogleTest's macros takes far longer than running them.
target_compile_options(ingot-runtime-tests PRIVATE -O0)
target_precompile_headers(ingot-runtime-tests PRIVATE support/Fixture.h)
foreach(function
    posix_memalign strdup _ZnwmRKSt9nothrow_t _ZnwmSt11align_val_tRKSt9nothrow_t mmap memfd_create
    pthread_create pthread_mutex_lock _ZN5ingot7runtime5Mutex4lockEv free munmap _ZdlPv _ZdlPvm
    _ZdlPvSt11align_val_t _ZdlPvmSt11align_val_t)
  set(symbol ${function})
  if(CMAKE_SIZEOF_VOID_P EQUAL 4)
    string(REGEX REPLACE "^(_Znw|_ZdlPv)m" "\\1j" symbol ${symbol})
    string(REPLACE mmap mmap64 symbol ${symbol})
    target_compile_definitions(ingot-runtime-tests PRIVATE
      __wrap_${function}=__wrap_${symbol} __real_${function}=__real_${symbol})
  endif()
  target_link_options(ingot-runtime-tests PRIVATE LINKER:--wrap=${symbol})
endforeach()
ingot_unite_folders(ingot-runtime-tests)
add_test(NAME runtime COMMAND ingot-runtime-tests)

if(CMAKE_BUILD_TYPE STREQUAL Release)
  add_test(NAME runtime-size COMMAND sh -c [[
    "$0" -o runtime.stripped "$1" && wc -c runtime.stripped && test "$(wc -c < runtime.stripped)" -lt 100000
    ]] ${CMAKE_STRIP} $<TARGET_FILE:ingot_runtime_shared>)
endif()
