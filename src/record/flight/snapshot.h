/* snapshot.h: one moment's copy of the history, on its way to a file. */
#pragma once

#include "record/flight/cause.h"
#include "record/flight/shelf.h"
#include "record/roster.h"

struct flight_snapshot {
	struct recording *recording;
	struct history *history;
	GArray *causes;
	enum end_reason reason;
	uint64_t start_ns, end_ns, lost;
	struct timebase timebase;
};

/*
 * Between rounds, after a sweep. It is quick, and takes `causes` over. The calls that are open in
 * `roster` end at `time` in the snapshot, and go on outside it.
 */
struct flight_snapshot *flight_snapshot_take(struct roster *roster, uint64_t time, GArray *causes);
void flight_snapshot_free(struct flight_snapshot *snapshot);
DEFINE_AUTO(flight_snapshot)

/*
 * From any thread; slow. Takes the file's size off `*room`, tells the user, and returns its name.
 * It leaves no file rather than one that lacks the newest events.
 */
char *flight_snapshot_save(struct flight_snapshot *snapshot, struct shelf *shelf, uint64_t *room,
                           GError **error);
