# bisheng as the compiler of C and C++.
cmake_minimum_required(VERSION 3.16)
set(CMAKE_C_COMPILER bisheng)
set(CMAKE_CXX_COMPILER $ENV{ASCEND_HOME_PATH}/compiler/ccec_compiler/bin/bisheng)
project(compiler C CXX)
add_compile_options(-O2 -DNDEBUG -D_FORTIFY_SOURCE=2 -fstack-protector-strong -Wall -Werror)
add_link_options(-s -Wl,-z,now)
include_directories(../common $ENV{ASCEND_HOME_PATH}/include)
link_directories($ENV{ASCEND_HOME_PATH}/lib64)

add_library(kernel SHARED ../common/fill.cpp)
target_compile_options(kernel PRIVATE -xcce --cce-aicore-arch=dav-c220-vec
                       "SHELL:-mllvm -cce-aicore-dcci-insert-for-scalar=false")
target_link_options(kernel PRIVATE --cce-fatobj-link)

add_executable(program main.cpp has_device.c)
target_link_libraries(program PRIVATE kernel runtime_camodel ascendcl tiling_api platform c_sec)
