# CPack reads this for each kind of package. The tarball has the portable programs.
set(component full)
if(CPACK_GENERATOR STREQUAL TGZ)
  set(component portable)
  execute_process(COMMAND ${CMAKE_COMMAND} --build ${CPACK_NPUSAN_BUILD_FOLDER} --target portable
                  COMMAND_ERROR_IS_FATAL ANY)
endif()
set(CPACK_INSTALL_CMAKE_PROJECTS ${CPACK_NPUSAN_BUILD_FOLDER} npusan ${component} /)
