# The part of the build that a cross compiler can do with no library but its own.
cmake_minimum_required(VERSION 3.22)
project(npusan_aarch64 LANGUAGES CXX)
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)
include(${root}/cmake/settings.cmake)
include_directories(${root})
find_package(Threads REQUIRED)

add_subdirectory(${root}/recorder/hooks hooks)
add_subdirectory(${root}/tests/npu_host npu_host)
