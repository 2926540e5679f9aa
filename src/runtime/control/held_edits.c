/* The half of edits.h that runs while all other threads are held. */
#include "runtime/control/edits.h"
#include "runtime/session.h"
#include "runtime/signals.h"
#include "runtime/sys.h"

struct span {
	struct held_place *first, *end;
};

static struct held_place *first_place_from(uintptr_t address)
{
	size_t low = 0, high = pwire_desk_1.top.place_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (pwire_desk_1.places[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return &pwire_desk_1.places[low];
}

/* The places where no thread may go on once the edit is made. */
static struct span places_in_way(const struct edits *edits, size_t index)
{
	const struct edit_cause *cause = &edits->causes[index];
	uintptr_t at = (uintptr_t)edits->list[index].at;

	if (!cause->splits || (cause->patch->flags & PATCH_ISLAND && index >= edits->removals))
		return (struct span){ 0 };
	if (cause->patch->flags & PATCH_ISLAND)
		return (struct span){ first_place_from(at), first_place_from(at + 1) };
	return (struct span){ first_place_from(at + 1),
		              first_place_from(at + cause->patch->replaced_size) };
}

/* Somewhere that does the same, whether or not the edit is then made. */
static uintptr_t way_out(const struct edit_cause *cause, uintptr_t pc)
{
	const struct plan_patch *patch = cause->patch;

	if (patch->flags & PATCH_ISLAND)
		return cause->module->start + patch[1].at;
	if (patch->flags & PATCH_SLED)
		return cause->module->start + patch->at + patch->replaced_size;
	return patch->flags & PATCH_MOVES_TRACEPOINT ? pc : signals_moved_copy(cause->module, pc);
}

static bool has_left(const struct held_place *place)
{
	return place->destination && place->destination != place->address;
}

bool edits_survey(const struct edits *edits)
{
	bool is_clear = true;

	for (size_t i = 0; i < edits->count; i++) {
		struct span span = places_in_way(edits, i);

		for (struct held_place *place = span.first; place < span.end; place++) {
			if (place->destination)
				place->destination = way_out(&edits->causes[i], place->address);
			is_clear &= has_left(place);
		}
	}
	return is_clear;
}

static bool is_in_use(const struct edits *edits, size_t index)
{
	struct span span = places_in_way(edits, index);

	while (span.first < span.end && has_left(span.first))
		span.first++;
	return span.first < span.end;
}

static bool is_recorder_watching(void)
{
	pwire_desk_1.top.is_held = false;
	SYS(SYS_getppid);
	return pwire_desk_1.top.is_held;
}

/* A recorder that has given up on us may be holding another process by now. */
static bool is_still_held(const pthread_mutex_t *holding)
{
	return mutex_is_held(holding) && pwire_desk_1.top.order == ORDER_COMMIT;
}

bool edits_run_held(struct edits *edits, const pthread_mutex_t *holding)
{
	bool was_written = true, were_all = true, is_watched = !holding && is_recorder_watching();

	for (size_t i = 0; i < edits->count; i++) {
		struct patch_edit *edit = &edits->list[i];
		bool is_new = i >= edits->removals;

		if (is_new && edits->causes[i].patch->needs_previous && !was_written)
			continue;
		was_written = false;
		if (is_in_use(edits, i) || !(holding ? is_still_held(holding) : is_watched)) {
			session_count(MISHAP_IN_USE, is_new);
			were_all = false;
			continue;
		}
		edit->result = patch_write(edit->at, edit->from, edit->compared_size, edit->to,
		                           edit->size);
		was_written = edit->result == PATCH_DONE;
	}
	edits_settle(edits, were_all);
	return were_all;
}
