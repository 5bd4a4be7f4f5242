# What `cmake --install` and CPack deliver. Nothing in it names the prefix, so it can be moved.

# One layout on every distribution, in which ingot-compile finds the runtime.
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where libraries are installed")
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Ingot)

set_target_properties(ingot_runtime PROPERTIES EXPORT_NAME runtime)
set_target_properties(ingot_runtime_shared PROPERTIES EXPORT_NAME runtime_shared)
install(TARGETS ingot_runtime ingot_runtime_shared EXPORT IngotRuntimeTargets
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT IngotRuntimeTargets NAMESPACE Ingot:: DESTINATION ${package})
install(DIRECTORY runtime/include/ TYPE INCLUDE)
install(DIRECTORY tools/bazel tools/zephyr DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/ingot)
if(INGOT_BUILD_RUN)
  install(TARGETS ingot-run)
endif()

if(INGOT_BUILD_COMPILER)
  set_target_properties(ingot-compile PROPERTIES EXPORT_NAME compile)
  if(NOT INGOT_STATIC_LLVM)
    set_target_properties(ingot-compile ingot-opt ingot-translate PROPERTIES
      INSTALL_RPATH ${LLVM_LIBRARY_DIR})
  endif()
  install(TARGETS ingot-compile EXPORT IngotCompilerTargets)
  install(EXPORT IngotCompilerTargets NAMESPACE Ingot:: DESTINATION ${package})
endif()

# The names that toolchain files give this architecture.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
  set(processors "aarch64|arm64|ARM64")
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
else()
  set(processors "x86_64|amd64|AMD64")
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE amd64)
endif()
file(RELATIVE_PATH package_to_prefix /${package} /)
configure_file(tools/cmake/IngotConfig.cmake.in package/IngotConfig.cmake @ONLY)
# A microcontroller's build uses the host's package too.
write_basic_package_version_file(package/IngotConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES
  ${PROJECT_BINARY_DIR}/package/IngotConfig.cmake
  ${PROJECT_BINARY_DIR}/package/IngotConfigVersion.cmake
  tools/cmake/IngotAddModel.cmake
  tools/cmake/IngotCpuProbe.cxx
  DESTINATION ${package})

file(RELATIVE_PATH pkgconfig_to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
string(REGEX REPLACE "/$" "" pkgconfig_to_prefix ${pkgconfig_to_prefix})
configure_file(tools/cmake/ingot.pc.in package/ingot.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/ingot.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# A wheel has its own place for the Python package, and its own launchers.
if(SKBUILD)
  return()
endif()
install(DIRECTORY tools/python/ingot DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/ingot/python
  PATTERN __pycache__ EXCLUDE)
if(INGOT_BUILD_COMPILER)
  install(TARGETS ingot-opt ingot-translate)
  foreach(tool ingot-benchmark ingot-tune ingot-verify)
    install(PROGRAMS tools/python/launcher.py TYPE BIN RENAME ${tool})
  endforeach()
endif()

set(documents ${CMAKE_INSTALL_DATAROOTDIR}/doc/ingot)
install(FILES README.md CHANGELOG.md DESTINATION ${documents})
install(DIRECTORY docs examples DESTINATION ${documents} PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB TGZ)
if(INGOT_BUILD_COMPILER)
  set(CPACK_PACKAGE_NAME ingot)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang | g++")
  if(NOT INGOT_STATIC_LLVM)
    set(CPACK_INGOT_NEEDS_LLVM ON)
  endif()
else()
  set(CPACK_PACKAGE_NAME ingot-runtime)
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS ingot)
endif()
set(CPACK_PACKAGE_FILE_NAME ${CPACK_PACKAGE_NAME}-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Ahead-of-time compiler and runtime for neural networks")
set(CPACK_PACKAGE_DESCRIPTION "Ingot turns a model into C++ for CPUs and OpenCL kernels for GPUs.")
set(CPACK_PACKAGE_VENDOR Ingot)
set(CPACK_PACKAGE_CONTACT Ingot CACHE STRING "The packages' maintainer")
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/IngotCheckPackage.cmake)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, ocl-icd-libopencl1, python3-numpy")
include(CPack)
