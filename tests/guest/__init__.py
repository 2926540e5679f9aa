"""A throwaway QEMU guest, so that no test or benchmark touches the host's kernel."""
