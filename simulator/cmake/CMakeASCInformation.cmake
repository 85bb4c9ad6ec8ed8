# The build rules of the language ASC.
include(CMakeCommonLanguageInclude)

set(CMAKE_INCLUDE_FLAG_ASC -I)
set(CMAKE_INCLUDE_SYSTEM_FLAG_ASC "-isystem ")
set(CMAKE_ASC_COMPILE_OPTIONS_PIC -fPIC)
set(CMAKE_DEPFILE_FLAGS_ASC "-MD -MT <DEP_TARGET> -MF <DEP_FILE>")
set(CMAKE_ASC_DEPFILE_FORMAT gcc)
set(CMAKE_ASC_DEPENDS_USE_COMPILER TRUE)

set(CMAKE_ASC_FLAGS_INIT "$ENV{ASCFLAGS} ${CMAKE_ASC_FLAGS_INIT}")
set(CMAKE_ASC_FLAGS_DEBUG_INIT -g)
set(CMAKE_ASC_FLAGS_RELEASE_INIT -DNDEBUG)
cmake_initialize_per_config_variable(CMAKE_ASC_FLAGS "Flags of npusan cc")

set(npusan_cc "env \"ASCEND_HOME_PATH=${NPUSAN_ASCEND_HOME}\" <CMAKE_ASC_COMPILER> cc")
if(NPUSAN_ASCENDC)
  string(APPEND npusan_cc " \"--ascendc=${NPUSAN_ASCENDC}\"")
endif()
if(CMAKE_ASC_ARCHITECTURES)
  string(APPEND npusan_cc " --npu-arch=${CMAKE_ASC_ARCHITECTURES}")
endif()
if(CMAKE_ASC_STANDARD)
  string(APPEND npusan_cc " -std=c++${CMAKE_ASC_STANDARD}")
endif()
set(CMAKE_ASC_COMPILE_OBJECT
    "${npusan_cc} <DEFINES> <INCLUDES> <FLAGS> -o <OBJECT> -c -x asc <SOURCE>")
set(CMAKE_ASC_LINK_EXECUTABLE
    "${npusan_cc} <LINK_FLAGS> <OBJECTS> -o <TARGET> <LINK_LIBRARIES>")
set(CMAKE_ASC_CREATE_SHARED_LIBRARY "${npusan_cc} -shared <LINK_FLAGS> \
<SONAME_FLAG><TARGET_SONAME> -o <TARGET> <OBJECTS> <LINK_LIBRARIES>")
set(CMAKE_ASC_CREATE_SHARED_MODULE "${CMAKE_ASC_CREATE_SHARED_LIBRARY}")
set(CMAKE_ASC_CREATE_STATIC_LIBRARY
    "<CMAKE_AR> qc <TARGET> <LINK_FLAGS> <OBJECTS>" "<CMAKE_RANLIB> <TARGET>")
set(CMAKE_ASC_LINKER_WRAPPER_FLAG -Wl,)
set(CMAKE_ASC_LINKER_WRAPPER_FLAG_SEP ,)
set(CMAKE_SHARED_LIBRARY_SONAME_ASC_FLAG -Wl,-soname,)
foreach(kind EXECUTABLE SHARED_LIBRARY)
  set(CMAKE_${kind}_RUNTIME_ASC_FLAG -Wl,-rpath,)
  set(CMAKE_${kind}_RUNTIME_ASC_FLAG_SEP :)
endforeach()

# C and C++ sources see the simulator's acl headers. Targets that their compilers link get its
# libraries, and find them before any of CANN's with the same names.
get_filename_component(npusan_simulator "${CMAKE_CURRENT_LIST_DIR}/../../npusan/simulator" ABSOLUTE)
foreach(language C CXX)
  list(APPEND CMAKE_${language}_STANDARD_INCLUDE_DIRECTORIES "${npusan_simulator}/include")
endforeach()
link_directories(BEFORE "${npusan_simulator}")
add_link_options(LINKER:--disable-new-dtags)
set(CMAKE_ASC_IMPLICIT_LINK_LIBRARIES npusan_launch ascendcl npusan_aicore dl pthread)

set(CMAKE_ASC_INFORMATION_LOADED 1)
