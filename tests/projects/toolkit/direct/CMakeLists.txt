# A shared library of ascendc.cmake that launches its own kernels with <<<>>>, and an image of them.
cmake_minimum_required(VERSION 3.16)
project(direct CXX)
set(SOC_VERSION ascend910b3)
set(CMAKE_INSTALL_PREFIX ${CMAKE_BINARY_DIR}/out)
include($ENV{ASCEND_HOME_PATH}/compiler/tikcpp/ascendc_kernel_cmake/ascendc.cmake)

ascendc_library(kernels SHARED ../common/fill.cpp)
ascendc_fatbin_library(image ../common/fill.cpp)

add_executable(program main.cpp)
target_include_directories(program PRIVATE ../common)
target_compile_definitions(program PRIVATE IMAGE="${CMAKE_INSTALL_PREFIX}/fatbin/image/image.o")
target_link_libraries(program PRIVATE kernels tiling_api register platform ascendalog opapi)
