add_subdirectory(hooks)

# Has no soname, so that it never stands in for the vendor's library of that name.
add_library(npusan_pool_switch MODULE pool_switch.cc)
set_target_properties(npusan_pool_switch PROPERTIES OUTPUT_NAME ascend_kernel_hook
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/npusan)
target_link_options(npusan_pool_switch PRIVATE -nostdlib)
add_dependencies(product npusan_recorder npusan_pool_switch)

# Given a CANN installation's headers, the build checks the hooks' declarations against them.
set(NPUSAN_CANN_INCLUDE "" CACHE STRING "CANN's include folders, to check the hooks' ABI against")
if(NPUSAN_CANN_INCLUDE)
  add_library(npusan_abi_check OBJECT abi_check/calls.cc abi_check/profile.cc)
  target_include_directories(npusan_abi_check SYSTEM PRIVATE ${NPUSAN_CANN_INCLUDE})
  target_compile_definitions(npusan_abi_check PRIVATE NPUSAN_HAS_CANN)
  add_dependencies(npusan_recorder npusan_abi_check)
endif()

find_package(nlohmann_json REQUIRED)
npusan_sources(sources collector startup)
add_library(npusan_collector STATIC ${sources})
target_link_libraries(npusan_collector PUBLIC npusan_trace npusan_process
                                       PRIVATE npusan_symbols nlohmann_json::nlohmann_json
                                               Threads::Threads)
