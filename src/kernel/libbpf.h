/* libbpf.h: libbpf, which is opened on demand so that no other command pays for it. */
#pragma once

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <glib.h>

#include "base/on_demand.h"

extern void *libbpf;

/* `LIBBPF(bpf_object__load)(object)`. kernel_check() must have passed. */
#define LIBBPF(name) LOOK_UP(libbpf, name)

/* Fails with errno's cause, and with the last that libbpf or the verifier has said. */
bool fail_in_libbpf(GError **error, const char *what);

/* Raises this process's limit. */
void allow_many_descriptors(void);
