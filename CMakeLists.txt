# colcon runs this file directly, and pip runs it through setup.py.
cmake_minimum_required(VERSION 3.21)
project(anticipation_ros)

option(INSTALL_SOURCE "Install the Python source. An editable install runs it in place." ON)
if(NOT CMAKE_BUILD_TYPE)
  # Every message passes through the generated code.
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(std_msgs REQUIRED)

# ROS 2's wheels name include folders of the machine that built them, which CMake refuses.
get_directory_property(imported_targets IMPORTED_TARGETS)
list(FILTER imported_targets INCLUDE REGEX "__rosidl_generator_py$")
foreach(target IN LISTS imported_targets)
  get_property(folders TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
  foreach(folder IN LISTS folders)
    if(NOT EXISTS "${folder}")
      list(REMOVE_ITEM folders "${folder}")
    endif()
  endforeach()
  set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${folders})
endforeach()

file(GLOB messages CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES builtin_interfaces std_msgs)

# The wheels' generator exports NumPy's include folder, which CMake refuses for a .venv in here.
set(target ${PROJECT_NAME}__rosidl_generator_py)
if(TARGET ${target})
  get_property(folders TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
  set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES "$<BUILD_INTERFACE:${folders}>")
endif()

# One file for each library, not for each message, compiles several times faster. Generated names
# may clash in it, so this is kept to the wheels' pinned generators.
if(NOT DEFINED ENV{ROS_DISTRO})
  get_directory_property(targets BUILDSYSTEM_TARGETS)
  list(FILTER targets INCLUDE REGEX "__rosidl_(typesupport|generator_py)")
  # This one cannot be joined. Fast DDS never calls it, so it needs no optimising.
  set(target ${PROJECT_NAME}__rosidl_typesupport_introspection_cpp)
  list(REMOVE_ITEM targets ${target})
  target_compile_options(${target} PRIVATE -O0)
  target_precompile_headers(${target} PRIVATE <algorithm> <array> <memory> <string> <vector>)
  set_target_properties(${targets} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()

if(INSTALL_SOURCE)
  # Not ament_python_install_package: the generator has called it for this name already.
  install(DIRECTORY ${PROJECT_NAME} DESTINATION ${PYTHON_INSTALL_DIR}
    PATTERN __pycache__ EXCLUDE PATTERN *.pyc EXCLUDE)
  # For io/definitions.py, which has no ament index to ask after a pip install.
  install(DIRECTORY config msg requirements DESTINATION ${PYTHON_INSTALL_DIR}/${PROJECT_NAME}/share)
endif()
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME}
  PATTERN __pycache__ EXCLUDE PATTERN *.pyc EXCLUDE)
install(PROGRAMS scripts/anticipation DESTINATION bin)
install(PROGRAMS scripts/anticipation DESTINATION lib/${PROJECT_NAME})
foreach(node perception interaction forecast simulator)
  install(PROGRAMS scripts/node DESTINATION lib/${PROJECT_NAME} RENAME ${node})
endforeach()

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(pytest test TIMEOUT 1800 WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
