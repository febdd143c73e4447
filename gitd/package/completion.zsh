#compdef gitd git-ft
#description FastTrunk's client
# For `git ft`, zsh's completion of git calls this with "ft" as the first word.
local program=${words[1]/#%ft/git-ft}
compadd -- ${(f)"$($program --complete ${words[2,CURRENT-1]} 2>/dev/null)"} || _files
