subdir('man')

# As in the source, so that the links between them hold.
manual_folder = get_option('datadir') / 'doc/probewire'
install_data('../README.md', install_dir: manual_folder)
install_subdir('.', install_dir: manual_folder / 'docs', strip_directory: true,
  exclude_files: 'meson.build', exclude_directories: 'man')
install_subdir('../examples', install_dir: manual_folder, exclude_files: 'meson.build')
