foreach name : ['function_probe', 'markers', 'static_key', 'tracepoint']
  executable(name, name + '.c', include_directories: '../include', link_with: libprobewire)
endforeach
