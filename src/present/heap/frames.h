/* frames.h: a heap event's stack and block, as text. */
#pragma once

#include "present/table.h"
#include "trace/heap/codec.h"
#include "trace/trace.h"

/* "file.c:12", or else the module. Not escaped. */
void append_frame_place(GString *out, const struct trace *trace, const struct trace_frame *frame);

/* A line a frame, for people. */
void print_frames(struct output *out, struct trace *trace, uint32_t stack);

/* Sets `out` to a JSON array of the frames' names, or of their places. */
struct cell frames_cell(GString *out, struct trace *trace, uint32_t stack, bool places);

/* Whether replay shows it: the rest only serve the analysis. */
bool heap_event_is_shown(const struct heap_event *event);

/* The names of its GFP flags; NULL unless it is an allocation of the kernel's. */
const char *heap_event_gfp(const struct trace *trace, const struct heap_event *event);

/* "malloc(24) = 0x1234, by parse", escaped for a terminal. */
void append_heap_event(GString *out, struct trace *trace, const struct heap_event *event);

/* Sets `out` to a JSON object. */
void set_heap_fields(GString *out, struct trace *trace, const struct heap_event *event);
