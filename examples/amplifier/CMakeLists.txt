cmake_minimum_required(VERSION 3.25)
project(amplifier LANGUAGES CXX)
find_package(Ingot REQUIRED)

set(MODEL amplifier.onnx CACHE FILEPATH "Any capture of the architecture that the plug-in loads")
ingot_add_model(amplifier MODEL ${MODEL} STREAM DIM time=1..256 PARAMETER *)

add_library(plugin MODULE plugin.cpp)
target_compile_features(plugin PRIVATE cxx_std_17)
target_link_libraries(plugin PRIVATE amplifier)
set_target_properties(plugin PROPERTIES
  PREFIX "" CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY amplifier.lv2)
configure_file(manifest.ttl amplifier.lv2/manifest.ttl)
