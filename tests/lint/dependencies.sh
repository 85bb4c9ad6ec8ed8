#!/usr/bin/env bash
# Checks each include against the table of folders in docs/architecture.md.
#
# A file belongs to the longest row that its path starts with. It may include that row, the rows in
# the last column, and whatever those may include. A row may only name rows above it, so no cycle
# can form. Only the simulator includes LLVM.
set -euo pipefail
top=$(grep -oP '^\| `\K[a-z]+(?=/)' docs/architecture.md | sort -u)
# shellcheck disable=SC2086
grep -rnoP --include='*.cc' --include='*.h' --include='*.def' '^\s*#\s*include\s*["<]\K[^">]+' $top |
  awk -v top="$(tr '\n' ' ' <<<"$top")samples tests" '
    function row_of(path,   row, best) {
      for (row in known) if (index(path, row) == 1 && length(row) > length(best)) best = row
      return best
    }
    function fail(message) { print "error: " message > "/dev/stderr"; status = 1 }
    FNR == NR {
      if ($0 !~ /^\| `[a-z_\/]+\/` \|/) next
      split($0, cells, "|"); split(cells[2], name, "`"); row = name[2]
      for (i = split(cells[4], used, "`") - 1; i > 0; i -= 2) {
        if (!(used[i] in known)) fail(row " names " used[i] ", which is no row above it")
        for (other in known) if ((used[i], other) in may) may[row, other]
      }
      known[row]; may[row, row]
      next
    }
    {
      split($0, parts, ":"); from = row_of(parts[1]); split(parts[3], target, "/")
      if (from == "") fail(parts[1] " is in no row of docs/architecture.md")
      else if (target[1] ~ /^(llvm|clang)$/ && from !~ /^simulator\//) fail($0 ": only the simulator uses LLVM")
      else if (parts[3] ~ /\// && index(" " top " ", " " target[1] " ") && !((from, row_of(parts[3])) in may))
        fail($0 ": docs/architecture.md does not let " from " use this")
    }
    END { exit status }' docs/architecture.md -
