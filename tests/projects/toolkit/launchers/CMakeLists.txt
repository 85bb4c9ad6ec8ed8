# Kernels in libraries of ascendc.cmake, launched from plain C++.
cmake_minimum_required(VERSION 3.16)
project(launchers CXX)
set(SOC_VERSION Ascend910B3)
include($ENV{ASCEND_HOME_PATH}/tools/tikcpp/ascendc_kernel_cmake/ascendc.cmake)

ascendc_library(direct SHARED ../common/fill.cpp)

ascendc_library(with_workspace STATIC note.cpp)
ascendc_compile_definitions(with_workspace PRIVATE -DHAVE_WORKSPACE HAVE_TILING
                            $<$<BOOL:0>:UNWANTED>)
ascendc_include_directories(with_workspace PRIVATE ../common)
ascendc_compile_options(with_workspace PRIVATE --kernel-type=vector -mllvm
                        -cce-aicore-stack-size=0x8000 -forward-options-to-host-compiler -Wall)

add_executable(program main.cpp)
target_include_directories(program PRIVATE ../common)
target_link_libraries(program PRIVATE host_intf_pub direct with_workspace ascendalog)
