# The compiler carries the support files inside it.
file(GLOB support_files CONFIGURE_DEPENDS support/* package/templates/* ../runtime/cpu/HostFeatures.h
  ../runtime/core/SizeProgram.h
  ../runtime/include/ingot/*.h)
set(entries "")
foreach(path IN LISTS support_files)
  file(READ ${path} text)
  cmake_path(GET path FILENAME name)
  string(APPEND entries "    {\"${name}\", R\"support(${text})support\"},\n")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${support_files})
configure_file(print/SupportFiles.cpp.in SupportFiles.cpp @ONLY)

ingot_find_sources(sources)
add_library(ingot_codegen STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/SupportFiles.cpp)
ingot_use_mlir(ingot_codegen)
# A fuzzer links an instrumented copy of it, but not of its neighbours.
set_source_files_properties(target/Tuning.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(ingot_codegen PUBLIC ingot_dialect PRIVATE ingot_artifact_schema ingot_runtime)
target_include_directories(ingot_codegen PRIVATE ../runtime)
