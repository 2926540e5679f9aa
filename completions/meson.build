foreach template, place : {
  'probewire.bash': ['bash-completion/completions', 'probewire'],
  'probewire.zsh': ['zsh/site-functions', '_probewire'],
}
  custom_target(template, input: template, output: place[1],
    command: [python, files('../tools/completions.py'), probewire, '@INPUT@'],
    depend_files: '../tools/commands.py',
    capture: true, install: true, install_dir: get_option('datadir') / place[0])
endforeach
