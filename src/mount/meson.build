mount_sources = files(
  'event_files.c',
  'files.c',
  'follower.c',
  'ftrace_files.c',
  'handle.c',
  'kstats_files.c',
  'mount.c',
  'operations.c',
  'pipe.c',
)
mount_needs = [session, present, dependency('fuse3', include_type: 'system')]
mount = declare_dependency(
  link_with: static_library('mount', mount_sources,
    c_args: '-DFUSE_USE_VERSION=31', dependencies: mount_needs),
  dependencies: mount_needs,
)
