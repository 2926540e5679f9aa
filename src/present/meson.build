present = declare_dependency(dependencies: base)
