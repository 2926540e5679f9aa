/*
 * meters.h: the histograms that the kernel fills. They go on the session's board like any others.
 * A spec is the kernel's if the kernel has what its start names. For one thread at a time.
 */
#pragma once

#include "aggregate/aggregation.h"
#include "aggregate/spec.h"

struct kernel_meters;

/*
 * Under SCOPE_PROGRAM the texts of the specs that are not the kernel's go to `others`; otherwise
 * such a spec is an error. Without specs, it times what the session's planner selects.
 */
struct kernel_meters *kernel_meters_open(struct session *session, struct board *board,
                                         const struct aggregation_options *options,
                                         GStrvBuilder *others, GError **error);
void kernel_meters_free(struct kernel_meters *meters);

/* The same for one more. It need not last. */
bool kernel_meters_add(struct kernel_meters *meters, const struct spec *spec, bool *is_taken,
                       GError **error);

/* The hooks of a spec come off with its last histogram. Others' ids are ignored. */
void kernel_meters_remove(struct kernel_meters *meters, uint32_t histogram);

/* Whether it has ever had anything to measure. */
bool kernel_meters_were_used(const struct kernel_meters *meters);

void kernel_meters_switch(struct kernel_meters *meters, bool is_on);

/* Tells of missed probes and of samples left out: as notes, or as `key: value` lines. */
void kernel_meters_note_losses(struct kernel_meters *meters);
void kernel_meters_append_losses(struct kernel_meters *meters, GString *status);
