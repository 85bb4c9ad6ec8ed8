# The vendor's helpers for a project in plain C++. A toolkit folder includes this file, after it has
# set NPUSAN_TOOLKIT. As with the vendor's, only the helpers' own settings reach the kernels.
if(CMAKE_VERSION VERSION_LESS 3.20)
  message(FATAL_ERROR "npusan's ascendc_library needs CMake 3.20")
endif()
cmake_policy(SET CMP0116 NEW)
if(NOT DEFINED SOC_VERSION)
  set(SOC_VERSION "$ENV{NPUSAN_CHIP}")
endif()
if(NOT DEFINED RUN_MODE)
  set(RUN_MODE npu)
endif()
if(RUN_MODE STREQUAL cpu)
  message(FATAL_ERROR "npusan stands in for RUN_MODE npu or sim, not for cpu")
endif()
set_property(GLOBAL PROPERTY NPUSAN_TOOLKIT "${NPUSAN_TOOLKIT}")

if(NOT TARGET host_intf_pub)
  add_library(host_intf_pub INTERFACE)
  target_compile_options(host_intf_pub INTERFACE -fPIC $<$<COMPILE_LANGUAGE:CXX>:-std=c++17>)
  target_compile_definitions(host_intf_pub INTERFACE _GLIBCXX_USE_CXX11_ABI=0)
  target_include_directories(host_intf_pub INTERFACE "${NPUSAN_TOOLKIT}/include")
  target_link_directories(host_intf_pub INTERFACE "${NPUSAN_TOOLKIT}/lib64")
endif()

# Sets `objects`, which are built with `flags` and with what the other helpers add to the target.
function(npusan_kernel_objects target flags)
  get_property(toolkit GLOBAL PROPERTY NPUSAN_TOOLKIT)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_kernels")
  file(MAKE_DIRECTORY "${folder}")
  if(SOC_VERSION)
    list(APPEND flags --npu-soc=${SOC_VERSION})
  endif()
  set(version "${toolkit}/include/version/asc_devkit_version.h")
  if(EXISTS "${version}")
    list(APPEND flags "-include${version}")
  endif()
  set(objects)
  foreach(source ${ARGN})
    get_filename_component(source "${source}" ABSOLUTE)
    get_filename_component(name "${source}" NAME)
    list(LENGTH objects number)
    set(object "${folder}/${number}_${name}.o")
    add_custom_command(
      OUTPUT "${object}"
      COMMAND "${toolkit}/bin/bisheng" -c -xasc ${flags} -DTILING_KEY_VAR=0
              "$<TARGET_GENEX_EVAL:${target},$<TARGET_PROPERTY:${target},NPUSAN_KERNEL_FLAGS>>"
              -MD -MF "${object}.d" "${source}" -o "${object}"
      DEPENDS "${source}"
      DEPFILE "${object}.d"
      COMMENT "Building the kernels of ${name}"
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects "${object}")
  endforeach()
  set(objects ${objects} PARENT_SCOPE)
endfunction()

function(ascendc_library target type)
  string(TOUPPER ${type} type)
  if(NOT type MATCHES "^(STATIC|SHARED)$")
    message(FATAL_ERROR "npusan's ascendc_library makes STATIC and SHARED libraries, not ${type}")
  endif()
  get_property(toolkit GLOBAL PROPERTY NPUSAN_TOOLKIT)
  set(headers "${CMAKE_BINARY_DIR}/include/${target}")
  file(MAKE_DIRECTORY "${headers}")
  npusan_kernel_objects(${target} "--launchers=${headers}" ${ARGN})
  add_library(${target} ${type} ${objects})
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX
                        ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib"
                        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib")
  target_include_directories(${target} INTERFACE "${headers}" "${toolkit}/include"
                             "${toolkit}/compiler/tikcpp/tikcfw")
  target_link_directories(${target} PUBLIC "${toolkit}/lib64")
  # The old kind of run path comes before LD_LIBRARY_PATH, which may name the real runtime.
  target_link_options(${target} PUBLIC LINKER:--disable-new-dtags)
  target_link_libraries(${target} PUBLIC ascendc_runtime ascendcl npusan_aicore profapi
                        INTERFACE tiling_api register platform unified_dlog c_sec dl pthread)
  include(GNUInstallDirs)
  install(TARGETS ${target} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}
          ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR})
  install(DIRECTORY "${headers}" DESTINATION include)
endfunction()

function(ascendc_fatbin_library target)
  get_property(toolkit GLOBAL PROPERTY NPUSAN_TOOLKIT)
  set(folder "${CMAKE_INSTALL_PREFIX}/fatbin/${target}")
  npusan_kernel_objects(${target} -dc ${ARGN})
  add_custom_command(
    OUTPUT "${folder}/${target}.o"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
    COMMAND "${toolkit}/bin/bisheng" --aicore-only ${objects} -o "${folder}/${target}.o"
    DEPENDS ${objects}
    VERBATIM)
  add_custom_target(${target} ALL DEPENDS "${folder}/${target}.o")
endfunction()

function(ascendc_compile_options target scope)
  set(flags)
  foreach(option ${ARGN})
    if(option STREQUAL -forward-options-to-host-compiler)
      set(option -Xhost-start)
    elseif(option MATCHES "^SHELL:(.*)")
      separate_arguments(option UNIX_COMMAND "${CMAKE_MATCH_1}")
    endif()
    list(APPEND flags ${option})
  endforeach()
  set_property(TARGET ${target} APPEND PROPERTY NPUSAN_KERNEL_FLAGS ${flags} -Xhost-end)
endfunction()

# A definition may have its -D, and may be a generator expression that gives nothing.
function(ascendc_compile_definitions target scope)
  foreach(definition ${ARGN})
    string(REGEX REPLACE "(^|:)-D" "\\1" definition "${definition}")
    set(flag "-D${definition}")
    if(definition MATCHES "^[$]<")
      set(flag "$<$<BOOL:${definition}>:${flag}>")
    endif()
    set_property(TARGET ${target} APPEND PROPERTY NPUSAN_KERNEL_FLAGS "${flag}")
  endforeach()
endfunction()

function(ascendc_include_directories target scope)
  foreach(folder ${ARGN})
    get_filename_component(folder "${folder}" ABSOLUTE)
    set_property(TARGET ${target} APPEND PROPERTY NPUSAN_KERNEL_FLAGS "-I${folder}")
  endforeach()
endfunction()
