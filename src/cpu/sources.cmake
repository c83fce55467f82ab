target_sources(pixfuse PRIVATE ${CMAKE_CURRENT_LIST_DIR}/executor.cpp)
