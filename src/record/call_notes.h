/*
 * call_notes.h: a call's recorded values, from their arrival until its entry or return is written.
 * A note goes into the trace just before that event, or is dropped with it.
 */
#pragma once

#include "record/source.h"

extern const struct event_source call_notes_source;

/* Whether the arguments that came for the entry `word` fail their filter. */
bool call_notes_reject(const struct scribe *scribe, uint64_t word);

/* The same for the result that has just come, together with the arguments among `kept`. */
bool call_notes_reject_result(const struct scribe *scribe, uint64_t word, const GSList *kept);

/* Keeps the notes that came for the entry `word`, in a list for call_notes_write_kept(). */
GSList *call_notes_keep(const struct scribe *scribe, uint64_t word);
void call_notes_write_kept(struct scribe *scribe, const GSList *notes, uint64_t time);

/* These write the notes that have just come for the call whose entry is `word`. */
void call_notes_write_entry(struct scribe *scribe, uint64_t word, uint64_t time);
void call_notes_write_return(struct scribe *scribe, uint64_t word, uint64_t time);

/* A stack, as places_intern() names it, for the entry or event that `subject` stands for. */
void call_notes_take_stack(struct scribe *scribe, uint64_t subject, uint32_t stack);
void call_notes_write_for_event(struct scribe *scribe, uint64_t subject, uint64_t time);
