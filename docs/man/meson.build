scdoc = find_program('scdoc', required: false, disabler: true)

foreach page : [
  'probewire.7', 'pwire_key_set.3', 'pwire_mark.3', 'pwire_register.3', 'pwire_trace.3',
  'pwire_hist_new.3',
]
  custom_target(input: page + '.scd', output: page, command: scdoc, feed: true, capture: true,
    install: true, install_dir: get_option('mandir') / 'man' + page.split('.')[1])
endforeach
