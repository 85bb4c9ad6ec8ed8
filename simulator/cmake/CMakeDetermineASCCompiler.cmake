# CMake reads this once per build tree, and then the file that it writes.
file(WRITE "${CMAKE_PLATFORM_INFO_DIR}/CMakeASCCompiler.cmake" "
set(CMAKE_ASC_COMPILER [[${NPUSAN_ROOT}/bin/npusan]])
set(CMAKE_ASC_COMPILER_ENV_VAR ASC)
set(CMAKE_ASC_COMPILER_LOADED 1)
set(CMAKE_ASC_COMPILER_WORKS TRUE)
set(CMAKE_ASC_SOURCE_FILE_EXTENSIONS asc cce)
set(CMAKE_ASC_OUTPUT_EXTENSION .o)
# Above C++, because only npusan cc can link device code that was compiled with -dc.
set(CMAKE_ASC_LINKER_PREFERENCE 40)
set(CMAKE_ASC_LINKER_PREFERENCE_PROPAGATES 1)
")
set(CMAKE_ASC_COMPILER "${NPUSAN_ROOT}/bin/npusan")
set(CMAKE_ASC_COMPILER_ENV_VAR ASC)
find_program(CMAKE_AR ar REQUIRED)
find_program(CMAKE_RANLIB ranlib REQUIRED)
