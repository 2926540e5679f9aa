binary = declare_dependency(dependencies: base)
