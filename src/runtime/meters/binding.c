#include "runtime/meters/binding.h"

#include "runtime/meters/meters.h"
#include "runtime/session.h"

const struct binding *_Atomic *bindings;

bool bindings_init(void)
{
	bindings = map_sparse(MAX_SOURCES * sizeof(*bindings), true);
	return bindings && meters_init();
}

static const struct rule_list *rules_of(uint32_t source)
{
	const _Atomic uint32_t *place = session_bulletin_at(
		bulletin->terms.rule_index + source * sizeof(*place), sizeof(*place));
	uint64_t offset = place ? atomic_load(place) * UINT64_C(8) : 0;
	const struct rule_list *list = offset ? session_bulletin_at(offset, sizeof(*list)) : NULL;

	return list ? session_bulletin_at(offset,
	                                  sizeof(*list) + list->count * sizeof(*list->rules))
	            : NULL;
}

static struct binding *bind_rules(const struct rule_list *list)
{
	struct binding *binding =
		meter_allocate(sizeof(*binding) + list->count * sizeof(struct step));

	if (!binding)
		return NULL;
	*binding = (struct binding){ .calls = binding->steps,
		                     .end = binding->steps + list->count,
		                     .list = list,
		                     .family = list->family,
		                     .is_part = list->is_part };
	for (uint32_t i = 0; i < list->count; i++) {
		const struct rule *rule = &list->rules[i];
		struct step *step = &binding->steps[i];

		*step = (struct step){
			.meter = meter_for(rule->histogram, rule->bits),
			.gaps = rule->gaps ? meter_for(rule->gaps, rule->bits) : NULL,
			.kind = rule->kind,
			.key = rule->key,
			.value = rule->value,
		};
		if (!step->meter || (rule->gaps && !step->gaps))
			return NULL;
		step->mark = step->meter->number;
		binding->is_plain = list->count == 1 && rule->kind == MEASURE_CALL && rule->gaps &&
		                    !list->is_part;
		binding->calls += rule->kind != MEASURE_CALL;
	}
	return binding;
}

/* A source that loses its rules gets an empty binding, as probes that have had one do not check. */
static const struct binding *rebind(uint32_t source, const struct binding *old, uint32_t revision)
{
	static const struct rule_list no_rules;
	const struct rule_list *list = rules_of(source) ?: old ? &no_rules : NULL;

	if (old && old->list == list) {
		((struct binding *)old)->revision = revision;
		return old;
	}

	struct binding *binding = list ? bind_rules(list) : NULL;
	if (!binding) {
		session_count(MISHAP_NO_HISTOGRAM_MEMORY, list != NULL);
		return old;
	}
	binding->revision = revision;
	return atomic_compare_exchange_strong(&bindings[source], &old, binding) ? binding : old;
}

const struct binding *binding_for(uint32_t source)
{
	const struct binding *binding = source < MAX_SOURCES ? bindings[source] : NULL;
	uint32_t revision = bulletin->terms.revision;

	if ((binding && binding->revision == revision) || source >= MAX_SOURCES || session_is_quiet)
		return binding;
	return rebind(source, binding, revision);
}

uint32_t meters_tag(uint32_t function, unsigned kind, bool has_result)
{
	const struct binding *binding = binding_for(function);
	bool awaits_return = has_result || (binding && binding->calls < binding->end);

	return event_word(awaits_return ? kind : EVENT_UNTIMED, binding ? function : 0, 0);
}
