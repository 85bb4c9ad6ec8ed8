cmake_minimum_required(VERSION 3.22)
project(bankcheck CXX)

find_package(npusan REQUIRED)
add_library(bankcheck MODULE bankcheck.cc)
target_link_libraries(bankcheck PRIVATE npusan::plugin)
