# find_package(ASC): makes `npusan cc` the compiler of the language ASC. Call it before project().
get_filename_component(NPUSAN_ROOT "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(NPUSAN_ASCENDC "" CACHE PATH
    "A CANN installation or a checkout of asc-devkit, if not that of ASCEND_HOME_PATH")
# The build may run in another shell than this one.
set(NPUSAN_ASCEND_HOME "$ENV{ASCEND_HOME_PATH}" CACHE PATH "ASCEND_HOME_PATH for the build")
list(PREPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
