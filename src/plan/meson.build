plan = declare_dependency(dependencies: base)
