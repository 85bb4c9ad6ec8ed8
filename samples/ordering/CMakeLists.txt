cmake_minimum_required(VERSION 3.22)
project(pipecheck CXX)

find_package(npusan REQUIRED)
add_library(pipecheck MODULE pipecheck.cc)
target_link_libraries(pipecheck PRIVATE npusan::plugin)
