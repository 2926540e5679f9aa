/* programs.h: the inside of a kernel_object, for the files that attach its programs. */
#pragma once

#include "kernel/libbpf.h"
#include "kernel/object.h"

struct kernel_object {
	struct bpf_object *bpf;
	struct kernel_scope scope;
	struct scope_state *state;
	struct kernel_btf *btf;            /* read when it is first needed */
	struct system_calls *system_calls; /* NULL until one is hooked as such */
	GPtrArray *links;
	GArray *mappings;
	GHashTable *copies; /* the descriptors of programs that program_copy() has made */
	uint64_t missed_by_closed;
};

struct bpf_program *program_named(const struct kernel_object *object, const char *name);

/* Where a program is to go must be said as it is loaded. */
struct program_target {
	enum bpf_attach_type type;
	uint32_t btf_id;
	int btf_fd;
};

/* Loads one of the object's programs once more. Returns a descriptor for program_close(), or -1. */
int program_copy(struct kernel_object *object, const char *name, struct program_target target);
void program_close(struct kernel_object *object, int program);
