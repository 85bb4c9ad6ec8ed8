# The language ASC, with that package's forms of the helpers.
cmake_minimum_required(VERSION 3.16)
find_package(ASC REQUIRED)
project(language LANGUAGES ASC CXX)
include_directories(../common)

set(ENABLE_ACLRT_LAUNCH ON)
ascendc_library(kernel STATIC ../common/fill.cpp)
ascendc_compile_options(kernel PRIVATE --npu-arch=dav-2201 -forward-options-to-host-compiler -Wall)

add_executable(program main.cpp)
target_link_libraries(program PRIVATE kernel ascendc_runtime runtime mmpa tiling_api ascend_hal)
