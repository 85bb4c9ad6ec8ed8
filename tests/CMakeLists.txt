if(CMAKE_CROSSCOMPILING)
  add_subdirectory(npu_host)
  return()
endif()

find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(benchmark REQUIRED)
include(GoogleTest)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

npusan_sources(sources support)
add_library(npusan_test_support STATIC ${sources})
target_link_libraries(npusan_test_support PUBLIC npusan_analyzer npusan_process GTest::gmock)
target_compile_options(npusan_test_support PRIVATE -O1)
target_compile_definitions(npusan_test_support PRIVATE NPUSAN_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                       NPUSAN_BINARY_DIR="${PROJECT_BINARY_DIR}")

npusan_sources(sources model)
add_library(npusan_naive_model STATIC ${sources})
target_link_libraries(npusan_naive_model PUBLIC npusan_analyzer)
add_executable(npusan_mutate mutate.cc)
target_link_libraries(npusan_mutate PRIVATE npusan_naive_model)

npusan_sources(sources benchmarks)
add_executable(npusan_bench ${sources})
target_compile_options(npusan_bench PRIVATE -O1)
target_link_libraries(npusan_bench PRIVATE npusan_test_support benchmark::benchmark_main)
add_dependencies(npusan_bench product)

npusan_sources(sources vendor)
add_library(npusan_test_device MODULE ${sources})
set_target_properties(npusan_test_device PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(npusan_test_device PRIVATE ${PROJECT_SOURCE_DIR}/simulator/include)
target_compile_options(npusan_test_device PRIVATE -O0)
target_link_libraries(npusan_test_device PRIVATE npusan_isa ${CMAKE_DL_LIBS})

# Samples of plug-ins. InstallTest also builds them as projects of their own.
add_library(pipecheck MODULE ${PROJECT_SOURCE_DIR}/samples/ordering/pipecheck.cc)
set_target_properties(pipecheck PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(pipecheck PRIVATE npusan_wording)

# One program for all the files of a folder. Tests spend their time in the product, so they are
# compiled for a quick build.
function(npusan_test_folder folder)
  npusan_sources(sources ${folder})
  add_executable(${folder}_tests ${sources})
  target_compile_options(${folder}_tests PRIVATE -O0)
  target_link_libraries(${folder}_tests PRIVATE npusan_test_support GTest::gmock_main ${ARGN})
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 300)
endfunction()

npusan_test_folder(unit npusan_naive_model npusan_sweep)
npusan_test_folder(end_to_end nlohmann_json::nlohmann_json npusan_compiler)
add_dependencies(end_to_end_tests product npusan_test_device pipecheck)
add_dependencies(unit_tests pipecheck)
add_subdirectory(npu_host)
