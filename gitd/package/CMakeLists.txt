# What `cmake --install` and `make package` put where.
include(GNUInstallDirs)

# man looks beside each directory of PATH, so these also work from the build folder.
set(man_folder "${PROJECT_BINARY_DIR}/share/man/man1")
file(MAKE_DIRECTORY "${man_folder}")
foreach(program gitd git-ft)
    set(page "${man_folder}/${program}.1")
    add_custom_command(OUTPUT "${page}" COMMAND ${program} --man > "${page}" DEPENDS ${program} VERBATIM)
    list(APPEND man_pages "${page}")
endforeach()
add_custom_target(man-pages ALL DEPENDS ${man_pages})

install(TARGETS gitd gitd-app git-ft git-ft-hook)
install(FILES "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/git-remote-fasttrunk" TYPE BIN)
install(FILES ${man_pages} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
set(docs ${CMAKE_INSTALL_DATADIR}/doc/fasttrunk)
install(FILES "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/CHANGELOG.md" "${PROJECT_SOURCE_DIR}/LICENSE"
        ../api/openapi.yaml DESTINATION ${docs})
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" DESTINATION ${docs} RENAME copyright)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/docs" DESTINATION ${docs})
foreach(program gitd git-ft)
    install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME ${program})
    install(FILES completion.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions RENAME _${program})
endforeach()
install(FILES fasttrunk.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_conf.d)

# The unit names the program by its full path, which only the prefix at the time of installing tells.
install(CODE "
    get_filename_component(GITD \"${CMAKE_INSTALL_BINDIR}/gitd\" ABSOLUTE BASE_DIR \"\${CMAKE_INSTALL_PREFIX}\")
    configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/fasttrunk.service.in\" \"${CMAKE_CURRENT_BINARY_DIR}/fasttrunk.service\" @ONLY)")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/fasttrunk.service" DESTINATION lib/systemd/system)
install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME fasttrunk.conf)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME fasttrunk)
set(CPACK_PACKAGE_CONTACT "FastTrunk <fasttrunk@fasttrunk.invalid>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "git server for many coding agents and people on one repository")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "It checks what each change read, lands it on trunk with a signed note, and tests trunk.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION vcs)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "git (>= 1:2.39), adduser")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "bubblewrap, ca-certificates, man-db, openssh-client")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "chromium, nats-server")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${CMAKE_CURRENT_SOURCE_DIR}/postinst;${CMAKE_CURRENT_SOURCE_DIR}/prerm")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_STRIP_FILES ON)
include(CPack)
