#!/usr/bin/env bash
# Checks that each folder of the working folder includes only what the table in docs/architecture.md
# lets it use, and that only the simulator includes LLVM.
set -euo pipefail
rows=$(grep -E '^\| `[a-z]+/` \|' docs/architecture.md)
folders=$(cut -d'|' -f2 <<<"$rows" | tr -d ' `/')
status=0
while IFS='|' read -r _ folder _ allowed _; do
  folder=${folder//[ \`\/]/}
  [[ $allowed == *'All of the above'* ]] && allowed=$(printf '`%s`' $folders)
  forbidden='samples|tests'
  [[ $folder == simulator ]] || forbidden+='|llvm|clang'
  for other in $folders; do
    [[ $other == "$folder" || $allowed == *\`$other\`* ]] || forbidden+="|$other"
  done
  if grep -rnE "^\s*#\s*include\s*[\"<](\.\./)*($forbidden)/" "$folder"; then
    echo "error: docs/architecture.md does not let $folder/ use the above" >&2
    status=1
  fi
done <<<"$rows"
exit $status
