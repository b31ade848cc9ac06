fabric_lib = static_library('fabric', 'link_manager.cpp', 'subnet_manager.cpp', dependencies: agent_dep)
fabric_dep = declare_dependency(link_with: fabric_lib, dependencies: agent_dep)
