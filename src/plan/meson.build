plan = declare_dependency(dependencies: binary)
