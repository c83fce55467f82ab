# Completion of pixfuse for bash. The program itself lists the words; with none, file names serve.
_pixfuse() {
  mapfile -t COMPREPLY < <("$1" complete -- "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$2" 2>/dev/null | cut -f 1)
}
complete -o default -F _pixfuse pixfuse
