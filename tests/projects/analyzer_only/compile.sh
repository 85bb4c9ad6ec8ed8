#!/usr/bin/env bash
# Configures the analyzer alone in the working folder, and compiles its sources against libc++.
# Debian's libraries are built for libstdc++, so nothing is linked.
set -euo pipefail
source=$1
cmake -S "$source" -B alone -G Ninja -DNPUSAN_RECORDER=OFF -DNPUSAN_SIMULATOR=OFF \
  -DNPUSAN_TESTS=OFF -DCMAKE_CXX_COMPILER=clang++-19 >/dev/null
if grep -E 'libdw|LLVM_CONFIG' alone/CMakeCache.txt; then exit 1; fi
ninja -C alone generated/proto/{trace,timeline}.pb.h >/dev/null

flags=(-std=c++20 -stdlib=libc++ -Wall -Wextra -Wno-missing-field-initializers -Werror
  -I "$source" -isystem alone/generated '-DNPUSAN_VERSION="0"')
printf '#include <%s>\n' algorithm filesystem absl/container/{flat_hash,btree}_map.h \
  absl/status/statusor.h >common.h
clang++-19 "${flags[@]}" -fpch-instantiate-templates -x c++-header common.h -o common.pch
sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' alone/compile_commands.json | grep -v '\.pb\.cc$' | tee files |
  xargs -d '\n' -n 4 -P "$(nproc)" clang++-19 "${flags[@]}" -include-pch common.pch -fsyntax-only
wc -l <files
