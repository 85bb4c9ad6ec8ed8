# A user's project whose tests are checked programs.
cmake_minimum_required(VERSION 3.22)
project(checked NONE)
find_package(npusan 0.1 REQUIRED)
enable_testing()

set(sample ${npusan_DIR}/../../../share/npusan/samples/scale)
npusan_add_test(NAME correct COMMAND ${sample}/correct.asc OPTIONS --fail-on=warning)
npusan_add_test(NAME faulty COMMAND ${sample}/faulty.asc)
