# Adds to the installed files what only a Debian package has. CPack runs it.
set(root ${CPACK_TEMPORARY_DIRECTORY})
set(doc ${root}/usr/share/doc/aj-gateway)

file(COPY ${doc}/examples/aj-gateway.yml DESTINATION ${root}/etc/aj-gateway)

string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${doc}/changelog
     "aj-gateway (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
     "  * Built from the source, whose git log lists the changes.\n\n"
     " -- ${CPACK_PACKAGE_CONTACT}  ${now}\n")
execute_process(COMMAND gzip -9n ${doc}/changelog ${root}/usr/share/man/man1/aj-gateway.1
                COMMAND_ERROR_IS_FATAL ANY)

# The builder's umask must not decide who can read or write the package's files.
execute_process(COMMAND chmod -R u=rwX,go=rX ${root} COMMAND_ERROR_IS_FATAL ANY)
