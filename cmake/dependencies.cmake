# Libraries that more than one folder uses.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(absl REQUIRED)
find_package(Protobuf REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
