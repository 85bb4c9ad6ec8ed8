# A stand-in for an NPU host: a runtime, kernels that fill the buffer of the vendor's probes, and a
# program that launches them.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_compile_options(-O0 -g1)

add_library(mock_runtime SHARED mock_runtime.cc)
set_target_properties(mock_runtime PROPERTIES OUTPUT_NAME ascendcl)
target_link_libraries(mock_runtime PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# As in the vendor's, a call inside the runtime passes no hook.
target_link_options(mock_runtime PRIVATE LINKER:-Bsymbolic)

add_library(mock_kernels MODULE mock_kernels.cc)

add_executable(mock_program mock_program.cc)
target_link_libraries(mock_program PRIVATE mock_runtime)
add_dependencies(mock_program mock_kernels)

# `./dev test-aarch64` builds this, and the native tests run it under qemu.
if(CMAKE_CROSSCOMPILING)
  find_package(CLI11 REQUIRED)
  set(sources cli/main.cc cli/completion.cc cli/record_arguments.cc cli/record_command.cc
              analyzer/text.cc)
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/)
  add_executable(record_only record_only.cc ${sources})
  set_target_properties(record_only PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  target_link_libraries(record_only PRIVATE CLI11::CLI11 npusan_collector)
  add_dependencies(record_only npusan_recorder npusan_pool_switch)
  # The hooks walk through their own frames, so they are optimized as in a package.
  target_compile_options(npusan_recorder PRIVATE -O2)
  return()
endif()
add_executable(launcher launcher.cc)
add_executable(static_launcher launcher.cc)
target_link_options(static_launcher PRIVATE -static)
add_dependencies(end_to_end_tests mock_program launcher static_launcher)
target_link_libraries(end_to_end_tests PRIVATE npusan_symbols)
