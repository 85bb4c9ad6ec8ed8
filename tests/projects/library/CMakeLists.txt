cmake_minimum_required(VERSION 3.16)
find_package(ASC REQUIRED)
project(library LANGUAGES ASC CXX)
include_directories(include)

add_library(parts STATIC kernel.asc scale.asc)
target_compile_options(parts PRIVATE -dc --npu-arch=dav-2201)
add_executable(from_archive main.cpp)
target_link_libraries(from_archive PRIVATE parts runtime)

add_library(whole SHARED whole.asc)
add_executable(from_shared main.cpp)
target_link_libraries(from_shared PRIVATE whole ascendcl)
