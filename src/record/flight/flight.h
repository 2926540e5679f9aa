/*
 * flight.h: the flight recorder. It keeps the recording's history within --flight, and saves it
 * when there is cause. A thread of its own writes one snapshot at a time, so the program never
 * waits for the disk; the causes that come meanwhile share the next one.
 */
#pragma once

#include "record/flight/cause.h"
#include "record/recording.h"

struct rounds;

/* Takes `stream`, the descriptor of record_stream_path(). */
struct flight *flight_open(struct recording *recording, int stream, GError **error);
void flight_close(struct flight *flight);

/* From any thread. The first is false if no snapshot will follow. The duration is that of any call
 * that --trigger names, slow or not. */
bool flight_hear(struct flight *flight, const struct cause *cause);
void flight_hear_duration(struct flight *flight, uint64_t ns);
void flight_hear_exit(struct flight *flight, pid_t pid, int wait_status);

/* For the draining thread, around each round. The first says if a snapshot will follow it. */
bool flight_begin_round(struct flight *flight);
void flight_end_round(struct flight *flight, struct rounds *rounds);

/* No further round will run. */
void flight_land(struct flight *flight);

/* After that, and the last event: saves what there is still cause to save, and waits for it. */
void flight_finish(struct flight *flight, struct rounds *rounds, enum end_reason reason);

/* For a command: waits for a new snapshot, and returns the name of its file. */
char *flight_save_now(struct flight *flight, GError **error);

struct flight_tally {
	uint64_t saved, failed;
	uint64_t passed_over; /* causes beyond --snapshots */
	uint64_t longest_ns;  /* of the calls that --trigger names */
};

struct flight_tally flight_tally(struct flight *flight);
