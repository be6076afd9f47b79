latcomm_add_test(docs/links_lead_somewhere
  python3 ${CMAKE_CURRENT_SOURCE_DIR}/links.py ${PROJECT_SOURCE_DIR})
