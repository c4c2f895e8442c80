target_sources(aj_adapters PRIVATE
    api.c ejudge.c find.c grade.c languages.c poll.c probe.c problems.c recognise.c report.c
    report_bson.c report_xml.c runs.c status.c submit.c)
target_link_libraries(aj_adapters PRIVATE PkgConfig::expat PkgConfig::libbson-1.0)
