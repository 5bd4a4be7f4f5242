cmake_minimum_required(VERSION 3.21)
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(Classify LANGUAGES C CXX)

target_sources(app PRIVATE ../make/classify.c)
ingot_add_zephyr_model(digits MODEL ../digits/digits.tflite)
