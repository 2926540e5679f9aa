runtime = declare_dependency(dependencies: base)
