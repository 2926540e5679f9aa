# The runtime and the library each compile these, with their own flags.
patch_sources = files('patch.c', 'thunks.c')
