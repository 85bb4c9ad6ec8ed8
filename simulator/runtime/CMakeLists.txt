add_library(profapi SHARED profapi/profapi.cc)
target_compile_options(profapi PRIVATE -O1)

# Programs that `npusan cc` builds can include the recorder's header.
configure_file(${PROJECT_SOURCE_DIR}/recorder/include/npusan_watch.h
               ${runtime_folder}/include/npusan_watch.h COPYONLY)

npusan_sources(sources .)
list(FILTER sources EXCLUDE REGEX "/(layers|platform|profapi)/[^/]*$")
add_library(npusan_runtime OBJECT ${sources})
target_compile_options(npusan_runtime PRIVATE -O1 -include ${CMAKE_CURRENT_SOURCE_DIR}/served_names.h)
set_source_files_properties(pinned/system_calls.cc PROPERTIES COMPILE_OPTIONS -fno-sanitize=all
                            SKIP_PRECOMPILE_HEADERS ON)
target_link_libraries(npusan_runtime PUBLIC profapi npusan_aicore npusan_isa Threads::Threads)

foreach(layer PUBLIC IMPL EARLY RT FORWARD)
  string(TOLOWER ${layer}_layer name)
  add_library(${name} OBJECT layers/layer.cc)
  target_compile_definitions(${name} PRIVATE ${layer}_LAYER)
  target_compile_options(${name} PRIVATE -O1 -foptimize-sibling-calls)
endforeach()

# What `npusan cc` links: every layer in one file.
add_library(ascendcl SHARED layers/lacking.cc)
target_link_libraries(ascendcl PRIVATE public_layer impl_layer rt_layer npusan_runtime)

file(GLOB interface CONFIGURE_DEPENDS ../include/acl/*.h ../include/runtime/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${interface})
foreach(header ${interface})
  file(READ ${header} text)
  string(REGEX MATCHALL " (acl|rt)[A-Za-z0-9]+[(]" names "${text}")
  list(APPEND declared ${names})
endforeach()
list(REMOVE_DUPLICATES declared)
list(TRANSFORM declared REPLACE " (.*)[(]" "NPUSAN_DECLARED(\\1)\n")
string(JOIN "" declared ${declared})
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/npusan/declared_calls.def CONTENT "${declared}")

# Without an installation, this stands in for the tiling library. The real one opens libruntime.so.
add_library(tiling_api SHARED platform/platform_ascendc.cc)
set_target_properties(tiling_api PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${runtime_folder}/stand_ins)
target_link_libraries(tiling_api PRIVATE npusan_isa)
file(MAKE_DIRECTORY ${runtime_folder}/stand_ins)
file(CREATE_LINK ../libascendcl.so ${runtime_folder}/stand_ins/libruntime.so SYMBOLIC)

# One library of an arrangement of the vendor's, in a folder named after the release that has it.
function(npusan_arranged_library release name)
  set(target ${name}-${release})
  add_library(${target} SHARED layers/empty.cc)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${runtime_folder}/cann-${release})
  target_link_libraries(${target} PRIVATE ${ARGN})
  target_link_options(${target} PRIVATE LINKER:--no-as-needed LINKER:--disable-new-dtags)
  add_dependencies(product ${target})
endfunction()

npusan_arranged_library(8.0 runtime rt_layer npusan_runtime)
npusan_arranged_library(8.0 ascendcl early_layer runtime-8.0)

npusan_arranged_library(9.1 runtime rt_layer npusan_runtime)
npusan_arranged_library(9.1 acl_rt_impl impl_layer runtime-9.1)
npusan_arranged_library(9.1 acl_rt public_layer acl_rt_impl-9.1)
npusan_arranged_library(9.1 ascendcl acl_rt-9.1)

npusan_arranged_library(9.2 runtime impl_layer rt_layer npusan_runtime)
target_link_options(runtime-9.2 PRIVATE LINKER:-Bsymbolic)
npusan_arranged_library(9.2 acl_rt_impl forward_layer runtime-9.2 ${CMAKE_DL_LIBS})
npusan_arranged_library(9.2 acl_rt public_layer runtime-9.2)
npusan_arranged_library(9.2 ascendcl acl_rt-9.2)
