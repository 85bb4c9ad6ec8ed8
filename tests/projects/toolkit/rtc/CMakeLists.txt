# A program in plain C++ that compiles its kernel with aclrtc.
cmake_minimum_required(VERSION 3.16)
project(rtc CXX)

add_executable(program main.cpp)
target_include_directories(program PRIVATE ../common $ENV{ASCEND_HOME_PATH}/include)
target_link_directories(program PRIVATE $ENV{ASCEND_HOME_PATH}/lib64)
target_link_libraries(program PRIVATE ascendcl acl_rtc)
