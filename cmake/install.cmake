# `cmake --install` and the packages. The tree can be moved: npusan finds lib/ from its own path.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME full)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/package/npusanConfigVersion.cmake
                                 COMPATIBILITY SameMinorVersion)

# What every package has, whichever way its programs were linked.
function(npusan_install_shared_files)
  install(FILES cmake/npusanConfig.cmake ${PROJECT_BINARY_DIR}/package/npusanConfigVersion.cmake
          DESTINATION lib/cmake/npusan ${ARGN})
  install(FILES $<TARGET_FILE:npusan_wording> $<TARGET_FILE:npusan_isa>
          DESTINATION lib/npusan ${ARGN})
  foreach(header ${NPUSAN_PLUGIN_HEADERS})
    cmake_path(GET header PARENT_PATH folder)
    install(FILES ${header} DESTINATION include/npusan/${folder} ${ARGN})
  endforeach()
  install(FILES ${PROJECT_BINARY_DIR}/generated/npusan/plugin_interface.h
          DESTINATION include/npusan/npusan ${ARGN})
  install(FILES recorder/include/npusan_watch.h DESTINATION include ${ARGN})
  install(FILES cli/completion/npusan.bash RENAME npusan
          DESTINATION share/bash-completion/completions ${ARGN})
  install(FILES cli/completion/npusan.zsh RENAME _npusan
          DESTINATION share/zsh/site-functions ${ARGN})
  install(FILES proto/trace.proto DESTINATION share/npusan ${ARGN})
  install(DIRECTORY samples DESTINATION share/npusan ${ARGN} PATTERN "*.npt" EXCLUDE
          PATTERN build EXCLUDE)
  install(DIRECTORY docs/ DESTINATION share/doc/npusan ${ARGN})
  install(FILES LICENSE DESTINATION share/doc/npusan ${ARGN})
endfunction()

install(TARGETS npusan DESTINATION bin)
npusan_install_shared_files()
if(NPUSAN_RECORDER OR NPUSAN_SIMULATOR)
  # The build tree's lib/ is laid out as an installed one.
  install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/ DESTINATION lib USE_SOURCE_PERMISSIONS)
endif()

if(NPUSAN_RECORDER)
  include(cmake/portable.cmake)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_CONTACT "The npusan maintainers")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Sanitizer for Ascend NPU programs")
  set(CPACK_PACKAGE_DESCRIPTION "Records an Ascend NPU program into a trace, and checks it for \
memory errors,\nraces, uninitialized reads and broken synchronization.")
  set(CPACK_PACKAGE_FILE_NAME npusan-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  if(NPUSAN_SIMULATOR)
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-19, lld-19, llvm-19")
  endif()
  set(CPACK_NPUSAN_BUILD_FOLDER ${PROJECT_BINARY_DIR})
  set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/package_contents.cmake)
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
