# Completion for bash. Where npusan has no suggestion, bash completes a file name.
_npusan() {
  local word words=()
  # Bash splits --format=json into three words.
  for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do
    [[ $word == = ]] || words+=("$word")
  done
  [[ ${COMP_WORDS[COMP_CWORD]} == = ]] && words+=("")
  mapfile -t COMPREPLY < <(npusan --complete "${words[@]}" 2>/dev/null)
}
complete -o default -F _npusan npusan
