# find_package(npusan) gives:
#
#   npusan::npusan   the program
#   npusan::plugin   what a plug-in checker links
#   npusan_add_test(NAME name COMMAND program [argument...] [OPTIONS option...]
#                   [WORKING_DIRECTORY folder])
#
# The test runs the program, which may be a target or an .asc file, under `npusan run OPTIONS`. Its
# trace stays in the current build folder as NAME.npt.
if(NOT TARGET npusan::npusan)
  get_filename_component(_npusan_root "${CMAKE_CURRENT_LIST_DIR}/../../.." REALPATH)
  add_executable(npusan::npusan IMPORTED)
  set_target_properties(npusan::npusan PROPERTIES IMPORTED_LOCATION "${_npusan_root}/bin/npusan")
  add_library(npusan::plugin STATIC IMPORTED)
  set_target_properties(npusan::plugin PROPERTIES
    IMPORTED_LOCATION "${_npusan_root}/lib/npusan/libnpusan_wording.a"
    INTERFACE_LINK_LIBRARIES "${_npusan_root}/lib/npusan/libnpusan_isa.a"
    INTERFACE_INCLUDE_DIRECTORIES "${_npusan_root}/include/npusan"
    INTERFACE_COMPILE_FEATURES cxx_std_20
    # A function that the plug-in lacks is then an error when it is built.
    INTERFACE_LINK_OPTIONS "$<$<PLATFORM_ID:Linux>:LINKER:--no-undefined>")
  unset(_npusan_root)
endif()

function(npusan_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 test "" "NAME;WORKING_DIRECTORY" "COMMAND;OPTIONS")
  if(NOT test_NAME OR NOT test_COMMAND OR test_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: npusan_add_test(NAME name COMMAND program [argument...] "
                        "[OPTIONS option...] [WORKING_DIRECTORY folder])")
  endif()
  list(POP_FRONT test_COMMAND program)
  if(TARGET "${program}")
    set(program "$<TARGET_FILE:${program}>")
  elseif(program MATCHES "\\.asc$")
    get_filename_component(program "${program}" ABSOLUTE)
  endif()
  if(NOT test_WORKING_DIRECTORY)
    set(test_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  endif()
  string(REPLACE "/" "_" trace "${test_NAME}.npt")
  add_test(NAME "${test_NAME}"
           COMMAND npusan::npusan run --trace "${CMAKE_CURRENT_BINARY_DIR}/${trace}"
                   --source-root "${CMAKE_SOURCE_DIR}" ${test_OPTIONS} "${program}" --
                   ${test_COMMAND}
           WORKING_DIRECTORY "${test_WORKING_DIRECTORY}")
  set_tests_properties("${test_NAME}" PROPERTIES LABELS npusan)
endfunction()
