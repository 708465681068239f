# cmake -DPAGE=<folder> -DOUTPUT=<file.cpp> -P embed.cmake
# Puts the style sheet and scripts that page.html names into it, and writes that as a C++ string.

file(READ "${PAGE}/page.html" html)
string(REGEX MATCHALL "<link rel=\"stylesheet\" href=\"[a-z]+\\.css\">|<script src=\"[a-z]+\\.js\"></script>" tags "${html}")
foreach (tag IN LISTS tags)
    string(REGEX MATCH "[a-z]+\\.(css|js)" name "${tag}")
    file(READ "${PAGE}/${name}" text)
    if (name MATCHES "css$")
        string(REPLACE "${tag}" "<style>\n${text}</style>" html "${html}")
    else ()
        string(REPLACE "${tag}" "<script>\n${text}</script>" html "${html}")
    endif ()
endforeach ()
file(WRITE "${OUTPUT}" "namespace hldump::tool {\nextern const char page_text[] = R\"page(${html})page\";\n}\n")
