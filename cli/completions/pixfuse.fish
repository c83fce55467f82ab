# Completion of pixfuse for fish. The program itself lists the words; with none, file names serve.
function __pixfuse_words
    set -l before (commandline --tokenize --current-process --cut-at-cursor)
    set -l current (commandline --current-token --cut-at-cursor | string trim --left --chars "'\"")
    set -l found ($before[1] complete -- $before[2..] "$current" 2>/dev/null)
    if set -q found[1]
        printf '%s\n' $found
    else
        __fish_complete_path "$current"
    end
end
complete --command pixfuse --no-files --arguments '(__pixfuse_words)'
