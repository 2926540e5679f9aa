#include "events/policy.h"

#define FOR_EACH_TRACKED(name, list)                                                               \
	for (struct tracked_choice * (name) = (struct tracked_choice *)(list)->data;               \
	     (name) && (name) < (struct tracked_choice *)(list)->data + (list)->len; (name)++)

static void clear_tracked(void *data)
{
	struct tracked_choice *tracked = data;

	choice_free(tracked->choice);
	g_clear_error(&tracked->misfit);
}

static GArray *new_list(void)
{
	GArray *list = g_array_new(false, false, sizeof(struct tracked_choice));

	g_array_set_clear_func(list, clear_tracked);
	return list;
}

static void add_choice(GArray *list, const char *text)
{
	struct tracked_choice tracked = { .choice = choice_parse(text, NULL) };

	if (tracked.choice)
		g_array_append_val(list, tracked);
}

void policy_init(struct policy *policy, char **choices, bool takes_all)
{
	*policy = (struct policy){ new_list(), new_list(), takes_all };
	for (; choices && *choices; choices++)
		add_choice(policy->choices, *choices);
}

void policy_clear(struct policy *policy)
{
	g_array_unref(policy->choices);
	g_array_unref(policy->amendments);
}

void policy_widen(struct policy *policy, const struct policy *model)
{
	FOR_EACH_TRACKED(tracked, model->choices) {
		add_choice(policy->choices, tracked->choice->text);
	}
	FOR_EACH_TRACKED(tracked, model->amendments) {
		if (tracked->amendment == AMEND_ENABLE && tracked->choice->fields)
			add_choice(policy->amendments, tracked->choice->text);
	}
	add_choice(policy->choices, "*");
}

void policy_amend(struct policy *policy, struct choice *choice, enum amendment amendment)
{
	GArray *list = policy->amendments;

	/* One that the new one overrules in full only takes up time. */
	for (guint i = list->len; i-- > 0;) {
		const struct tracked_choice *old = &g_array_index(list, struct tracked_choice, i);

		if ((old->amendment == AMEND_FILTER) == (amendment == AMEND_FILTER) &&
		    g_str_equal(old->choice->glob, choice->glob) && !old->choice->fields &&
		    (amendment != AMEND_FILTER || !choice->filter || !strpbrk(choice->glob, "*?[")))
			g_array_remove_index(list, i);
	}
	g_array_append_vals(list, &(struct tracked_choice){ choice, .amendment = amendment }, 1);
}

bool policy_names(struct policy *policy, const char *name, const struct event_type **fields)
{
	bool is_named = false;

	*fields = NULL;
	FOR_EACH_TRACKED(tracked, policy->choices) {
		if (choice_matches(tracked->choice, name)) {
			is_named = tracked->has_matched = true;
			*fields = *fields ?: tracked->choice->fields;
		}
	}
	FOR_EACH_TRACKED(tracked, policy->amendments) {
		if (tracked->amendment != AMEND_FILTER && choice_matches(tracked->choice, name)) {
			is_named = tracked->amendment == AMEND_ENABLE;
			*fields = tracked->choice->fields ?: *fields;
		}
	}
	return is_named;
}

struct judgement {
	bool is_taken, is_unconditional;
	GPtrArray *filters;
	GString *condition;
};

static struct filter *bind(struct tracked_choice *tracked, const struct event_type *type)
{
	struct filter *bound = filter_bind(tracked->choice->filter, type,
	                                   tracked->misfit ? NULL : &tracked->misfit);

	tracked->has_bound |= bound != NULL;
	return bound;
}

/* `bound` is NULL if the choice has no filter. */
static void add_alternative(struct judgement *judgement, const struct choice *choice,
                            struct filter *bound)
{
	judgement->is_unconditional |= !bound;
	if (!bound)
		return;
	g_string_append_printf(judgement->condition, "%s%s", judgement->filters->len ? " || " : "",
	                       choice->condition);
	g_ptr_array_add(judgement->filters, bound);
}

static void apply(struct judgement *judgement, struct tracked_choice *tracked,
                  const struct event_type *type, bool is_amendment)
{
	const struct choice *choice = tracked->choice;

	if (!choice_matches(choice, type->name))
		return;
	if (is_amendment && tracked->amendment != AMEND_FILTER) {
		judgement->is_taken = tracked->amendment == AMEND_ENABLE;
		return;
	}

	struct filter *bound = choice->filter ? bind(tracked, type) : NULL;
	if (choice->filter && !bound)
		return;
	if (is_amendment) {
		judgement->is_unconditional = false;
		g_ptr_array_set_size(judgement->filters, 0);
		g_string_truncate(judgement->condition, 0);
	}
	judgement->is_taken |= !is_amendment;
	add_alternative(judgement, choice, bound);
}

bool policy_judge(struct policy *policy, const struct event_type *type, GPtrArray **filters,
                  GString *condition)
{
	g_autoptr(GPtrArray) bound = g_ptr_array_new_with_free_func((GDestroyNotify)filter_free);
	g_autoptr(GString) text = g_string_new(NULL);
	bool takes_all = policy->takes_all && type->kind != PWIRE_KIND_USDT;
	struct judgement judgement = { takes_all, takes_all, bound, text };

	FOR_EACH_TRACKED(tracked, policy->choices) {
		apply(&judgement, tracked, type, false);
	}
	FOR_EACH_TRACKED(tracked, policy->amendments) {
		apply(&judgement, tracked, type, true);
	}
	*filters = judgement.is_unconditional || !bound->len ? NULL : g_steal_pointer(&bound);
	if (*filters && condition)
		g_string_append(condition, text->str);
	return judgement.is_taken;
}
