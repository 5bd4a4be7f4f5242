# Finds LLVM and MLIR, and defines how the compiler's libraries are built against them.

find_package(MLIR CONFIG QUIET HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT MLIR_FOUND OR NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR
    "Ingot's compiler needs LLVM and MLIR 22 (Debian: libmlir-22-dev mlir-22-tools llvm-22-dev). "
    "Set MLIR_DIR if they are installed elsewhere, or INGOT_BUILD_COMPILER=OFF for the runtime alone.")
endif()
find_program(INGOT_TBLGEN mlir-tblgen HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)

add_library(ingot_mlir INTERFACE)
target_include_directories(ingot_mlir SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS} ${PROJECT_BINARY_DIR})
target_include_directories(ingot_mlir INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(ingot_mlir INTERFACE INGOT_VERSION="${PROJECT_VERSION}")
if(INGOT_STATIC_LLVM)
  # Debian's static targets name the shared LLVM, Z3 and zstd as dependencies. So list the archives
  # instead, and let the linker take what is used.
  file(GLOB archives ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
  list(JOIN archives "," archives)
  target_link_libraries(ingot_mlir INTERFACE "$<LINK_GROUP:RESCAN,${archives}>" -l:libz.a)
  target_link_options(ingot_mlir INTERFACE -static-libstdc++ -static-libgcc LINKER:--gc-sections LINKER:--as-needed)
else()
  target_link_libraries(ingot_mlir INTERFACE MLIR LLVM)
endif()

# Parsing MLIR's headers takes most of a source file's time, so all share one precompiled header.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cpp CONTENT "")
add_library(ingot_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
target_link_libraries(ingot_precompiled PRIVATE ingot_mlir)
target_precompile_headers(ingot_precompiled PRIVATE
  <mlir/Dialect/Arith/IR/Arith.h> <mlir/Dialect/Func/IR/FuncOps.h> <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/Quant/IR/QuantTypes.h> <mlir/Dialect/SCF/IR/SCF.h> <mlir/IR/Builders.h>
  <mlir/IR/BuiltinOps.h> <mlir/IR/IRMapping.h> <mlir/IR/Matchers.h> <mlir/IR/PatternMatch.h>
  <mlir/Pass/Pass.h> <mlir/Pass/PassManager.h> <llvm/ADT/TypeSwitch.h> <llvm/Support/FormatVariadic.h>)

function(ingot_use_mlir target)
  target_link_libraries(${target} PUBLIC ingot_mlir)
  target_precompile_headers(${target} REUSE_FROM ingot_precompiled)
  ingot_unite_folders(${target})
endfunction()

# Generates a .h.inc and a .cpp.inc file for each of the KINDS, whose names start with `stem`.
function(ingot_tablegen source stem)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "KINDS;FLAGS")
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  set(kinds Attributes Dialect Enums Interfaces Ops)
  set(generators attrdef dialect enum op-interface op)
  cmake_path(GET stem PARENT_PATH folder)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  foreach(kind generator IN ZIP_LISTS kinds generators)
    if(kind IN_LIST arg_KINDS)
      set(output ${CMAKE_CURRENT_BINARY_DIR}/${stem}${kind})
      set(run ${INGOT_TBLGEN} ${arg_FLAGS} ${includes} -I${PROJECT_SOURCE_DIR} --write-if-changed
        ${CMAKE_CURRENT_SOURCE_DIR}/${source})
      add_custom_command(OUTPUT ${output}.h.inc ${output}.cpp.inc
        COMMAND ${run} -gen-${generator}-decls -o ${output}.h.inc -d ${output}.d
        COMMAND ${run} -gen-${generator}-defs -o ${output}.cpp.inc
        DEPENDS ${source} DEPFILE ${output}.d VERBATIM)
      target_sources(ingot_dialect PRIVATE ${output}.h.inc)
    endif()
  endforeach()
endfunction()
