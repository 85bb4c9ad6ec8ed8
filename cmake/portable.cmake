# The recorder and the analyzer linked a second time, with every library but glibc inside them.
set(portable ${PROJECT_BINARY_DIR}/portable)
set(static_runtime -static-libstdc++ -static-libgcc -s)

# The project's own archives that a target links, without the shared libraries that they bring.
function(npusan_own_archives target variable)
  get_target_property(libraries ${target} LINK_LIBRARIES)
  foreach(library ${libraries})
    if(library MATCHES "^npusan_")
      list(APPEND ${variable} $<TARGET_FILE:${library}>)
      npusan_own_archives(${library} ${variable})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES ${variable})
  set(${variable} ${${variable}} PARENT_SCOPE)
endfunction()

npusan_own_archives(npusan archives)
get_target_property(abseil absl::status LOCATION)
cmake_path(GET abseil PARENT_PATH abseil)
file(GLOB abseil ${abseil}/libabsl_*.a)
add_executable(npusan_portable EXCLUDE_FROM_ALL $<TARGET_OBJECTS:npusan>)
target_link_libraries(npusan_portable PRIVATE
  -Wl,--start-group,-Bstatic ${archives} ${abseil} protobuf-lite zstd dw elf z lzma bz2
  -Wl,--end-group,-Bdynamic Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(npusan_portable PRIVATE ${static_runtime} LINKER:--gc-sections)

add_library(npusan_portable_recorder SHARED EXCLUDE_FROM_ALL $<TARGET_OBJECTS:npusan_recorder>)
get_target_property(libraries npusan_recorder LINK_LIBRARIES)
get_target_property(options npusan_recorder LINK_OPTIONS)
target_link_libraries(npusan_portable_recorder PRIVATE ${libraries})
target_link_options(npusan_portable_recorder PRIVATE ${options} ${static_runtime}
                    LINKER:--gc-sections LINKER:--exclude-libs,ALL)

set_target_properties(npusan_portable PROPERTIES OUTPUT_NAME npusan)
set_target_properties(npusan_portable_recorder PROPERTIES OUTPUT_NAME npusan_recorder)
set_target_properties(npusan_portable npusan_portable_recorder PROPERTIES LINKER_LANGUAGE CXX
  RUNTIME_OUTPUT_DIRECTORY ${portable}/bin LIBRARY_OUTPUT_DIRECTORY ${portable}/lib)
add_dependencies(npusan_portable npusan)
add_dependencies(npusan_portable_recorder npusan_recorder npusan_pool_switch)
add_custom_target(portable DEPENDS npusan_portable npusan_portable_recorder)

install(DIRECTORY ${portable}/ DESTINATION . USE_SOURCE_PERMISSIONS
        COMPONENT portable EXCLUDE_FROM_ALL)
install(TARGETS npusan_pool_switch DESTINATION lib/npusan COMPONENT portable EXCLUDE_FROM_ALL)
npusan_install_shared_files(COMPONENT portable EXCLUDE_FROM_ALL)
