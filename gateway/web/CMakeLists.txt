target_sources(aj_gateway PRIVATE access.c api.c listener.c stats.c metrics.c web.c)
target_link_libraries(aj_gateway PUBLIC PkgConfig::libevent_extra)
foreach(file index.html style.css icon.svg main.js address.js dom.js format.js gateway.js plots.js
        story.js summary.js tables.js)
    string(MAKE_C_IDENTIFIER page_${file} symbol)
    embed_text(aj_gateway ${symbol} page/${file})
endforeach()
