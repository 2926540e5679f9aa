#include "runtime/slots.h"

#include "runtime/clock.h"
#include "runtime/meters/meters.h"
#include "runtime/session.h"
#include "runtime/sites.h"
#include "runtime/writer.h"

_Atomic uint32_t slot_buckets[SLOT_BUCKETS];

static atomic_bool avoid_skewed_bank;

static _Atomic uint32_t *bucket_of(uintptr_t return_address, uint32_t probe)
{
	return &slot_buckets[(((uint32_t)return_address >> SLOT_HASH_SHIFT) + probe) %
	                     SLOT_BUCKETS];
}

static const struct slot *find(uintptr_t return_address, uint32_t probe)
{
	/* Acquire (D), pairs with the release in publish(). */
	uint32_t at = atomic_load_explicit(bucket_of(return_address, probe), memory_order_acquire);

	for (; at; at = slot_at(at)->next)
		if (slot_at(at)->return_address == return_address && slot_at(at)->probe == probe)
			return slot_at(at);
	return NULL;
}

/* If two threads publish the same key, the later slot hides the earlier, and both work. */
static const struct slot *publish(const struct slot *draft, enum bank bank)
{
	const struct capture *capture = module_capture(draft->probe);
	uint32_t at = capture && capture->result.count
	                      ? thunk_take(BANKS + bank, arch_leave_capturing)
	                      : thunk_take(bank, probes.leave);

	if (!at)
		return NULL;

	_Atomic uint32_t *bucket = bucket_of(draft->return_address, draft->probe);
	struct slot *slot = slot_at(at);

	*slot = *draft;
	/* Release (D): the slot is whole before a probe can reach it. */
	while (!atomic_compare_exchange_weak(bucket, &slot->next, at))
		continue;
	return slot;
}

/* Takes a slot up again that does as `draft` would, so that sessions use none up. */
static const struct slot *revive(const struct slot *draft)
{
	for (uint32_t at = *bucket_of(draft->return_address, draft->probe); at;
	     at = slot_at(at)->next) {
		struct slot *slot = slot_at(at);
		uint32_t stale = draft->probe | SLOT_IS_STALE;

		if (slot->return_address != draft->return_address ||
		    slot->event_kind != draft->event_kind ||
		    slot->caller_may_catch != draft->caller_may_catch ||
		    !atomic_compare_exchange_strong(&slot->probe, &stale, 0))
			continue;
		slot->tag = draft->tag;
		slot->probe = draft->probe;
		return slot;
	}
	return NULL;
}

/* Fills in a draft that has its key. False if the probe belongs to no session that goes on. */
static bool describe(struct slot *draft)
{
	if (draft->probe == CALIBRATION_PROBE) {
		draft->target = (uintptr_t)arch_empty_function;
		return true;
	}

	const struct module *module = module_of_probe(draft->probe);
	const struct plan_probe *probe = PLAN_ITEMS(module->plan, struct plan_probe, probes) +
	                                 (draft->probe - module->first_probe);
	draft->target = module_place(module, probe->body);

	bool is_past = session_is_over || module->era != session_era;
	draft->probe_kind = is_past ? PROBE_GUARD : probe->kind;
	if (draft->probe_kind == PROBE_GUARD)
		return !is_past;

	const struct slot *outer = slot_of_thunk(draft->return_address);
	uintptr_t return_address = outer ? outer->return_address : draft->return_address;
	const struct module *caller = module_at(return_address);
	uint64_t location =
		caller ? caller->plan->first_location + return_address - caller->start : 0;
	enum caller_needs needs = caller && !outer && probe->kind == PROBE_TIMED
	                                  ? module_caller_needs(caller, return_address)
	                                  : CALLER_NEEDS_ITS_ADDRESS;
	unsigned kind = EVENT_UNTIMED;

	if (outer)
		kind = EVENT_TAIL;
	else if (needs != CALLER_NEEDS_ITS_ADDRESS)
		kind = EVENT_ENTRY;
	draft->caller_may_catch = needs == CALLER_MAY_CATCH;
	draft->tag =
		bulletin->aggregates
			? meters_tag(probe->function, kind,
	                             probe->capture && module_capture(draft->probe)->result.count)
			: event_word(kind, site_intern(probe->function, location), 0);
	draft->event_kind = event_kind(draft->tag);
	return true;
}

/* With no slot left, the draft itself serves this one call, which then goes untimed. */
static const struct slot *claim(struct slot *draft)
{
	if (!describe(draft))
		return draft;

	enum bank bank = draft->caller_may_catch && !avoid_skewed_bank ? BANK_SKEWED : BANK_EXACT;
	const struct slot *slot = session_is_quiet ? NULL : revive(draft) ?: publish(draft, bank);

	if (slot)
		return slot;
	session_count(MISHAP_NO_SLOTS, !session_is_quiet);
	if (event_kind(draft->tag) == EVENT_ENTRY)
		draft->tag |= EVENT_UNTIMED;
	return draft;
}

static const struct slot *find_or_claim(struct slot *draft)
{
	const struct slot *slot = find(draft->return_address, draft->probe);

	if (slot)
		return slot;

	uint64_t start = clock_now();
	slot = claim(draft);
	writer_pause_since(start);
	return slot;
}

static inline struct arrival arrival_by(const struct slot *slot, uint64_t position)
{
	return (struct arrival){
		.onward = event_kind(slot->tag) == EVENT_ENTRY ? (uintptr_t)slot - THUNK_TO_SLOT
		                                               : slot->target,
		.word = event_word(0, 0, position) | slot->tag,
	};
}

__attribute__((noinline)) static struct arrival arrive_slowly(uintptr_t *return_address,
                                                              uint32_t probe)
{
	uint64_t position = stack_position((uintptr_t)return_address);
	struct slot draft = { .return_address = *return_address, .probe = probe };
	const struct slot *slot = find_or_claim(&draft);
	const struct slot *outer = slot_of_thunk(*return_address);

	if (outer && slot->probe_kind != PROBE_TIMED) {
		*return_address = outer->return_address;
		writer_notice(NOTICE_RELEASE, position);
		return slots_arrive(return_address, probe);
	}
	if (slot->probe_kind == PROBE_GUARD)
		return (struct arrival){ slot->target, 0 };
	return arrival_by(slot, position);
}

struct arrival slots_arrive(uintptr_t *return_address, uint32_t probe)
{
	const struct slot *slot = find(*return_address, probe);

	if (slot && slot->probe_kind == PROBE_TIMED)
		return arrival_by(slot, stack_position((uintptr_t)return_address));
	return arrive_slowly(return_address, probe);
}

uintptr_t slots_enter(uintptr_t *return_address, uint32_t probe)
{
	struct arrival arrival = slots_arrive(return_address, probe);

	if (arrival.word)
		writer_emit(arrival.word);
	return arrival.onward;
}

void slots_make_way_for_catcher(uintptr_t *return_address)
{
	const struct slot *slot = slot_of_thunk(*return_address);

	if (slot && slot->caller_may_catch && slot < slot_at(BANK_SKEWED * BANK_SIZE))
		*return_address = slot->return_address;
}

void slots_forget(const struct module *module)
{
	for (unsigned shelf = 0; shelf < SHELVES; shelf++) {
		struct slot *slot = slot_at(shelf_start(shelf)), *end = slot + thunks_taken(shelf);

		for (; slot < end; slot++)
			if (slot->return_address - module->start < module->plan->span ||
			    (slot->probe & ~SLOT_IS_STALE) - module->first_probe <
			            module->plan->probes.count)
				slot->probe = 0;
	}
}

static void make_stale(bool drops_tags)
{
	for (unsigned shelf = 0; shelf < SHELVES; shelf++) {
		struct slot *slot = slot_at(shelf_start(shelf)), *end = slot + thunks_taken(shelf);

		for (; slot < end; slot++) {
			if (slot->probe)
				slot->probe |= SLOT_IS_STALE;
			if (drops_tags && slot->return_address)
				slot->tag = EVENT_STALE;
		}
	}
}

void slots_retag(void)
{
	make_stale(false);
}

bool slots_retire(bool has_new_probes)
{
	make_stale(true);
	for (unsigned bank = 0; has_new_probes && bank < BANKS; bank++)
		if (thunks_taken(bank) > !bank && !thunks_redirect(bank, probes.leave))
			return false;
	return true;
}

void slots_avoid_skewed_bank(void)
{
	avoid_skewed_bank = true;
	for (unsigned shelf = BANK_SKEWED; shelf < SHELVES; shelf += BANKS)
		for (uint32_t i = 0; i < thunks_taken(shelf); i++)
			slot_at(shelf_start(shelf))[i].probe = 0;
}
