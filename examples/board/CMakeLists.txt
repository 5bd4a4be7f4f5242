cmake_minimum_required(VERSION 3.21)
project(Spotter LANGUAGES C CXX)

# A model library needs no C++ library, and firmware often has none.
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")

find_package(Ingot REQUIRED)
ingot_add_model(wake MODEL ${MODEL} FLAGS --ram=24K --summary)

add_executable(spotter spotter.c startup.c)
set_target_properties(spotter PROPERTIES LINKER_LANGUAGE C)
target_link_libraries(spotter PRIVATE wake)
