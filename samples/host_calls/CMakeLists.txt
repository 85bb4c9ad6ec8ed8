cmake_minimum_required(VERSION 3.22)
project(churncheck CXX)

find_package(npusan REQUIRED)
add_library(churncheck MODULE churncheck.cc)
target_link_libraries(churncheck PRIVATE npusan::plugin)
