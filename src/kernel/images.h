/* images.h: the BPF objects that the build embeds. They are empty in a build without libbpf. */
#pragma once

#include "base/bytes.h"

#define KERNEL_IMAGE(name) bytes_of(name##_bpf, name##_bpf_size)

extern const char meters_bpf[], record_bpf[];
extern const size_t meters_bpf_size, record_bpf_size;
