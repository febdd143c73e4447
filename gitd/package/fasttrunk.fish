# Completion for gitd and git ft. The programs themselves tell what may come next.
for program in gitd git-ft
    complete --command $program --arguments "($program --complete (commandline -opc)[2..])"
end
complete --command git --no-files --condition '__fish_git_using_command ft' \
    --arguments '(git-ft --complete (commandline -opc)[3..])'
