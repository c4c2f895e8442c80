# `cmake --install`, and the Debian package that `cpack` makes of the same files.
include(GNUInstallDirs)

install(TARGETS aj-gateway)
# The template unit, for further Runners, differs only in where its files are.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS deploy/system/aj-gateway.service)
file(READ deploy/system/aj-gateway.service unit)
string(REPLACE "AlgoJudge Runner" "AlgoJudge Runner %i" unit "${unit}")
string(REPLACE "/aj-gateway.yml" "/%i.yml" unit "${unit}")
string(REPLACE "StateDirectory=aj-gateway" "StateDirectory=aj-gateway/runners/%i" unit "${unit}")
file(WRITE ${PROJECT_BINARY_DIR}/aj-gateway@.service "${unit}")
install(FILES deploy/system/aj-gateway.service ${PROJECT_BINARY_DIR}/aj-gateway@.service
    DESTINATION lib/systemd/system)
install(FILES deploy/system/aj-gateway.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES deploy/system/completion.bash RENAME aj-gateway
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md TYPE DOC)
install(FILES LICENSE RENAME copyright TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY deploy/examples deploy/monitoring TYPE DOC
        PATTERN *.py PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                                 WORLD_READ WORLD_EXECUTE
        PATTERN __pycache__ EXCLUDE)
install(FILES deploy/system/aj-gateway.yml DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The aj-gateway authors <packager@example.org>"
    CACHE STRING "Who answers for the Debian package")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "AlgoJudge Runner for the judges that you own")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"To an AlgoJudge Server, aj-gateway is one Runner. Behind it is a pool of
judges such as Jobe, Judge0, DOMjudge or home-grown scripts, with Redis
holding the jobs in flight.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION education)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, ca-certificates")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS redis-server)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "openssh-client, python3")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/deploy/debian/)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/deploy/debian/stage.cmake)
include(CPack)
