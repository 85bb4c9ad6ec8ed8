# CMake requires this file. The compiler comes with the package, so there is nothing to try.
set(CMAKE_ASC_COMPILER_WORKS TRUE)
