/*
 * catalog.h: gives sites, functions, threads and the like their ids in the trace, and writes the
 * record of each before its first use. Any thread may call it.
 */
#pragma once

#include "plan/planner.h"
#include "protocol/shared.h"
#include "trace/writer.h"

struct site {
	uint64_t slow_ns; /* as in struct function */
	const struct function *family;
	const struct function *measured; /* the callee, if a histogram may name it; or NULL */
	uint32_t id;
	uint32_t function; /* the planner's id of that; 0 for one of the kernel's */
	uint32_t caller;   /* the same, or 0 */
	bool is_part : 1;  /* see struct function */
	bool caller_is_part : 1;
	bool is_wanted : 1;
	bool is_unrecorded : 1;
	bool awaits_result : 1; /* a filter judges its calls when they return */
};

struct catalog;

struct catalog *catalog_new(const struct shared *shared, struct planner *planner,
                            struct trace_writer *writer);
void catalog_free(struct catalog *catalog);

/* The site of an event, or NULL if that makes no sense. */
const struct site *catalog_site(struct catalog *catalog, uint64_t word);

/* The word of an entry into a kernel function, whose id is one of the kernel's own. */
uint64_t catalog_kernel_entry(struct catalog *catalog, const struct function *function);

/* By event_site(): the entry_code() of a site that is known and needs no thought, or else 0. */
const _Atomic uint32_t *catalog_plain_codes(const struct catalog *catalog);

/* Writes its record first, if it has none yet. */
uint64_t catalog_function_id(struct catalog *catalog, const struct function *function);

struct process_entry {
	uint32_t pid, parent_pid;
	uint32_t program; /* as in struct lane */
	const char *path; /* for when that is 0; or NULL */
};

/* Writes the thread's record, and its process's unless `*process` has 1 + that id already. */
uint32_t catalog_add_thread(struct catalog *catalog, uint32_t *process, struct process_entry entry,
                            uint32_t tid, const char *name);

/* Lets catalog_add_thread() name a process that runs `module`. */
void catalog_add_program(struct catalog *catalog, const struct module *module);

/* Writes where each function that was called is defined, once. Slow; for the planning thread. */
void catalog_write_sources(struct catalog *catalog);
