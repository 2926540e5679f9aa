arch = declare_dependency(dependencies: base)
