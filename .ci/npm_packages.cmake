# Installs what the calling folder's package-lock.json names, as .ci/setup's `group`. `result` gets their folder.
function(install_npm_packages group result)
    set(setup "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/setup")
    execute_process(COMMAND "${setup}" ${group} COMMAND_ERROR_IS_FATAL ANY)
    execute_process(COMMAND "${setup}" --where ${group} OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE
                    COMMAND_ERROR_IS_FATAL ANY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS package-lock.json)
    set(${result} "${folder}/node_modules" PARENT_SCOPE)
endfunction()
