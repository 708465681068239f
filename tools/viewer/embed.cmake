# cmake -DPAGE=<folder> -DDAGRE=<dagre.min.js> -DOUTPUT=<file.cpp> -P embed.cmake
# Writes three C++ strings: page.html with its style sheet and start.js in it, its other scripts, and dagre.

file(READ "${PAGE}/page.html" html)
string(REGEX MATCHALL "<link rel=\"stylesheet\" href=\"[a-z]+\\.css\">|<script src=\"[a-z]+\\.js\"></script>" tags "${html}")
set(scripts "")
foreach (tag IN LISTS tags)
    string(REGEX MATCH "[a-z]+\\.(css|js)" name "${tag}")
    file(READ "${PAGE}/${name}" text)
    if (name MATCHES "css$")
        string(REPLACE "${tag}" "<style>\n${text}</style>" html "${html}")
    elseif (name STREQUAL "start.js")
        string(REPLACE "${tag}" "<script>\n${text}</script>" html "${html}")
    else ()
        string(REPLACE "${tag}\n" "" html "${html}")
        string(APPEND scripts "${text}")
    endif ()
endforeach ()

file(READ "${DAGRE}" dagre)
set(credit "dagre and graphlib, (c) Chris Pettitt; lodash, (c) OpenJS Foundation and others. MIT licence.")
file(WRITE "${OUTPUT}" "namespace hldump::tool {
extern const char page_text[] = R\"page(${html})page\";
extern const char script_text[] = R\"page(${scripts})page\";
extern const char layout_text[] = R\"page(// ${credit}\n${dagre})page\";
}
")
