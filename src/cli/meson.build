cli = declare_dependency(dependencies: [trace, plan, record, analysis, present])
