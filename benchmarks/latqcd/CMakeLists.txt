find_package(ZLIB REQUIRED)
latcomm_add_program(latqcd)
target_link_libraries(latqcd PRIVATE ZLIB::ZLIB)
