# Each NAME_fuzzer.cc is a libFuzzer program, whose saved inputs are in inputs/NAME.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
add_library(npusan_fuzzing STATIC loose_trace.cc trace_mutator.cc)
target_link_libraries(npusan_fuzzing PUBLIC npusan_analyzer npusan_collector npusan_compiler
                                            npusan_test_support)
target_link_options(npusan_fuzzing INTERFACE -fsanitize=fuzzer)

add_custom_target(fuzzers)
file(GLOB sources CONFIGURE_DEPENDS *_fuzzer.cc)
foreach(source ${sources})
  cmake_path(GET source STEM target)
  add_executable(${target} ${source})
  target_link_libraries(${target} PRIVATE npusan_fuzzing)
  add_dependencies(fuzzers ${target})
endforeach()
