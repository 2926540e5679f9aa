analysis = declare_dependency(dependencies: base)
