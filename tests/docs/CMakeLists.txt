latcomm_add_test(docs/links_lead_somewhere
  python3 ${CMAKE_CURRENT_SOURCE_DIR}/links.py ${PROJECT_SOURCE_DIR})
latcomm_add_test(docs/every_public_call_is_described
  python3 ${CMAKE_CURRENT_SOURCE_DIR}/described.py ${PROJECT_SOURCE_DIR})
