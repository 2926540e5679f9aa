/*
 * planner.h: decides what to trace in each module, and makes the plan for it.
 *
 * One thread plans. planner_function() and planner_locate() may be called from any thread at any
 * time, and do not wait for a plan that is being made. What the planner hands out lives as long as
 * it does.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/auto.h"
#include "protocol/plan.h"

/* The lists end with NULL, and may be NULL. */
struct selection {
	char **functions; /* -f; NULL for every function */
	char **excluded;  /* --notrace */
	char **libraries; /* --lib */
	char **wanted;    /* --under: traced whatever `functions` says, and marked */
	char **events;    /* -e */
	char **values;    /* --args, which must parse */
	char **stacks;    /* --stack */
	char **triggers;  /* --trigger, which must parse; traced whatever `functions` says */
	char **measured;  /* for histograms in a recording: probed whatever the rest says */
	bool no_libcalls;
	bool hears_deaths;  /* hook the calls that tell how a child ended */
	bool all_functions; /* though it is narrowed */
	bool no_functions;  /* whatever the globs say */
	bool is_paused;     /* nothing is patched for now but what the runtime itself needs */
	uint64_t delay_ns;  /* after which that ends; 0 for never */
	/* A change gives all probes new ids, so that what they cached is dropped. */
	uint32_t edition;
	bool kernel;        /* --kernel: the globs apply to the kernel too */
	bool heap;          /* --heap: hook the allocators */
	const char *option; /* what the user typed in place of -f and -e, if anything */
};

/* With none of these, it takes every function and every event but USDT probes. */
static inline bool selection_is_narrowed(const struct selection *selection)
{
	return selection->functions || selection->events || selection->heap;
}

struct planner;

/* One ELF file. Its fields do not change. */
struct module {
	uint32_t id; /* dense, from 0 */
	const char *path;
	const char *name;     /* the base name that the user knows: the soname, if it has one */
	const char *build_id; /* in hex, or "" */
};

enum {
	TOLD_GLOBS = 64
};

struct function {
	uint32_t id; /* dense, from 1 */
	/* The function under whose name its calls count: itself, or the source of this clone. */
	uint32_t family;
	const struct module *module;  /* the one that defines it, for a library call too */
	const char *symbol;           /* mangled; "module+0xoffset" if it has no name */
	uint64_t address, size;       /* 0 for a library call */
	struct value_request *values; /* the --args that matches it, or NULL */
	uint64_t slow_ns;             /* the least time of the --triggers that match it, or 0 */
	bool wants_stack;
	bool is_measured;   /* it matches selection.measured */
	bool is_unrecorded; /* and is selected for that alone */
	bool is_part;   /* the compiler split it off, so a call from its family is no new call */
	bool is_wanted; /* it matches selection.wanted */
	/* A bit for each of the first TOLD_GLOBS in selection.functions that it matches. */
	uint64_t globs;
};

struct module_plan {
	const struct plan *plan;
	uint32_t id; /* dense, from 0 */
	/* Functions and library calls: all there are, those it traces, those selected in vain.
	 * Each counts only what goes beyond the module's earlier plans. */
	uint32_t found, traced, skipped;
	const char *note; /* what the user should hear, such as that Go code is left alone */
};

struct planner *planner_new(const struct selection *selection);
void planner_free(struct planner *planner);
DEFINE_AUTO(planner)

/*
 * The module that the file at `open_path` holds, and that its process knows as `path`.
 * A file is read once, for as long as it stays the same. No descriptor is kept.
 */
const struct module *planner_module(struct planner *planner, const char *open_path,
                                    const char *path, GError **error);

/*
 * The plan for loaded[index], in a process whose modules are `loaded`: the executable first, then
 * in the loader's order, with NULL for any that could not be read. Every module has a plan, if only
 * one without patches. The same answer is the same pointer, and costs next to nothing.
 */
const struct module_plan *planner_plan(struct planner *planner, const struct module *const *loaded,
                                       size_t count, size_t index, GError **error);

/* Does the slow part of planner_plan() now, for a module that is about to be loaded. */
void planner_prepare(struct planner *planner, const struct module *module, bool is_program);

/* The types of event that are selected: see events/table.h. */
struct event_table *planner_events(struct planner *planner);

bool planner_traces_heap(const struct planner *planner);

struct verdict;

/*
 * As selector_judge(), for code that is in no file, such as the kernel's. Returns whether the
 * selection takes everything. The symbol must last as long as the planner.
 */
bool planner_judge(struct planner *planner, const struct module *module, const char *symbol,
                   struct verdict *verdict);

/* Whether --stack names this event. */
bool planner_wants_stack_at(struct planner *planner, const char *event);

/* NULL if there is no such function: the id may come from untrusted memory. */
const struct function *planner_function(struct planner *planner, uint64_t id);

/*
 * The function that holds the return address at `location` (see plan.first_location), and the
 * offset of that address in it. NULL if none does.
 */
const struct function *planner_locate(struct planner *planner, uint64_t location, uint64_t *offset);

struct source_frame;

/* As lines_visit(), for return addresses at `locations`, which are in order. For the planning
 * thread. */
typedef void line_visitor(uint64_t location, const struct source_frame *frame, void *data);
void planner_visit_lines(struct planner *planner, const GArray *locations, line_visitor *visit,
                         void *data);

struct function_source {
	const char *file; /* NULL without debug information */
	uint32_t line;
	uint32_t inlined; /* places where the compiler inlined it: those calls are not seen */
};

/* Slow the first time for a module. Library calls have no source. For the planning thread. */
struct function_source planner_source(const struct function *function);

/*
 * Sentences for the end of a recording: each GLOB that never matched, with near misses, and each
 * function that -f named but that was skipped or is also inlined. For the planning thread.
 */
GStrv planner_remarks(struct planner *planner);
