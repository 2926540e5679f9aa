unwind = declare_dependency(dependencies: base)
