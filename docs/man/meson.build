if not find_program('scdoc', required: false).found()
  subdir_done()
endif

foreach page : [
  'probewire.1', 'probewire-check.1', 'probewire-ctl.1', 'probewire-diff.1', 'probewire-export.1',
  'probewire-heap.1', 'probewire-hist.1', 'probewire-info.1', 'probewire-list.1',
  'probewire-mount.1',
  'probewire-record.1', 'probewire-replay.1', 'probewire-report.1', 'probewire-top.1',
  'probewire.7', 'pwire_key_set.3', 'pwire_mark.3', 'pwire_register.3', 'pwire_trace.3',
  'pwire_hist_new.3', 'pwire_snapshot.3',
]
  custom_target(input: ['../performance.md', page + '.scd'], output: page,
    command: [python, files('../../tools/manual_page.py'), probewire, '@INPUT@'],
    depend_files: '../../tools/commands.py',
    capture: true, install: true, install_dir: get_option('mandir') / 'man' + page.split('.')[1])
endforeach
