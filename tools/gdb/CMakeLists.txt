if (HLDUMP_INSTALL)
    include(GNUInstallDirs)
    install(FILES hldump_gdb.py DESTINATION "${CMAKE_INSTALL_DATADIR}/hldump")
endif ()
