# find_package(ASC): makes `npusan cc` the compiler of the language ASC. Call it before project().
get_filename_component(NPUSAN_ROOT "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(NPUSAN_ASCENDC "$ENV{ASCEND_HOME_PATH}" CACHE PATH
    "A CANN installation or a checkout of asc-devkit, for the Ascend C headers")
list(PREPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
