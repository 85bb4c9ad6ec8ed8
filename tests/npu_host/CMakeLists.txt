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

if(CMAKE_CROSSCOMPILING)
  return()
endif()
add_executable(launcher launcher.cc)
add_executable(static_launcher launcher.cc)
target_link_options(static_launcher PRIVATE -static)
add_dependencies(end_to_end_tests mock_program launcher static_launcher)
target_link_libraries(end_to_end_tests PRIVATE npusan_symbols)

# The hooks and all of the above once more, for the processor that most NPU hosts have.
if(NPUSAN_CROSS_TESTS AND NOT NPUSAN_SANITIZE AND NOT CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  include(ExternalProject)
  ExternalProject_Add(aarch64_recorder SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/aarch64
    BINARY_DIR ${PROJECT_BINARY_DIR}/aarch64 BUILD_ALWAYS ON INSTALL_COMMAND ""
    CMAKE_ARGS -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64
               -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++
               -DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER})
  add_dependencies(end_to_end_tests aarch64_recorder)
  target_compile_definitions(end_to_end_tests PRIVATE NPUSAN_HAS_AARCH64)
endif()
