model_transport_dep = declare_dependency(dependencies: model_core_dep)
