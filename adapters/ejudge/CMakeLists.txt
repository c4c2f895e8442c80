target_sources(aj_adapters PRIVATE
    api.c ejudge.c submit.c report.c languages.c poll.c probe.c problems.c 
report_bson.c report_xml.c runs.c)
target_link_libraries(aj_adapters PRIVATE PkgConfig::expat PkgConfig::libbson-1.0)
