#compdef npusan
local -a found
found=(${(f)"$(npusan --complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
if (( $#found )); then
  compadd -- $found
else
  _files
fi
