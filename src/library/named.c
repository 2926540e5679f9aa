/* named.c: probes on functions by name, which follow the modules as they come and go. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "library/error.h"
#include "library/functions.h"
#include "library/loader.h"
#include "library/lock.h"
#include "library/symbols.h"

/*
 * A module that has been searched has one with no function, and one for each that has the probes.
 */
struct binding {
	const void *module; /* its program headers */
	struct function *function;
	bool is_loaded; /* as of the last look */
	struct binding *next;
};

struct wish {
	struct call_probes probes;
	struct binding *bindings;
	struct wish *next;
	const char *module; /* or NULL for any */
	char *symbol;
	char name[]; /* as given, and then the two above */
};

static struct wish *wishes;

struct search {
	struct wish *wish;
	const void *module;
	bool has_caller; /* to take a failure */
};

static struct binding *add_binding(const struct search *search)
{
	struct binding *binding = malloc(sizeof(*binding));

	if (!binding)
		return NULL;
	*binding = (struct binding){ search->module, NULL, true, search->wish->bindings };
	return search->wish->bindings = binding;
}

static int bind(void *address, void *data)
{
	const struct search *search = data;
	struct wish *wish = search->wish;

	for (const struct binding *known = wish->bindings; known; known = known->next)
		if (known->module == search->module && known->function &&
		    known->function->address == address)
			return 0;

	struct binding *binding = add_binding(search);

	return binding ? function_add_probes(address, wish->probes, wish->name, &binding->function)
	               : library_fail(ENOMEM, "there is no memory for %s", wish->name);
}

static bool is_named(const struct dl_phdr_info *module, const char *name)
{
	const char *path = *module->dlpi_name ? module->dlpi_name : program_invocation_name;
	const char *slash = strrchr(path, '/');

	return !name || strcmp(name, slash ? slash + 1 : path) == 0;
}

static int look_at(struct dl_phdr_info *module, size_t size, void *data)
{
	struct search *search = data;
	struct wish *wish = search->wish;
	bool is_known = false;

	(void)size;
	search->module = module->dlpi_phdr;
	for (struct binding *binding = wish->bindings; binding; binding = binding->next)
		if (binding->module == search->module)
			is_known = binding->is_loaded = true;
	if (is_known || !is_named(module, wish->module))
		return 0;
	add_binding(search);

	int error = symbols_visit(module, wish->symbol, bind, search);

	if (error && !search->has_caller)
		library_complain();
	return search->has_caller ? error : 0;
}

static void unbind(struct wish *wish, bool only_unloaded)
{
	for (struct binding **link = &wish->bindings, *binding; (binding = *link);) {
		if (binding->is_loaded && only_unloaded) {
			link = &binding->next;
			continue;
		}
		if (binding->function)
			function_remove_probes(binding->function, wish->probes, wish->name);
		*link = binding->next;
		free(binding);
	}
}

static int follow_modules(void *unused)
{
	LOCKED();

	(void)unused;
	for (struct wish *wish = wishes; wish; wish = wish->next) {
		for (struct binding *binding = wish->bindings; binding; binding = binding->next)
			binding->is_loaded = false;
		dl_iterate_phdr(look_at, &(struct search){ .wish = wish });
		unbind(wish, true);
	}
	return 0;
}

static void hear_loader(void)
{
	loader_hold(follow_modules, NULL);
}

/* The link to the wish that is the same, or the one at the end. */
static struct wish **find(const struct wish *sought)
{
	struct wish **link = &wishes;

	while (*link && (strcmp((*link)->name, sought->name) != 0 ||
	                 memcmp(&(*link)->probes, &sought->probes, sizeof(sought->probes)) != 0))
		link = &(*link)->next;
	return link;
}

static int add_wish(void *data)
{
	LOCKED();
	struct wish *wish = data, **link = find(wish);

	if (*link)
		return library_fail(EEXIST, "%s has these probes with this data already",
		                    wish->name);

	int error = dl_iterate_phdr(look_at, &(struct search){ .wish = wish, .has_caller = true });

	if (error)
		unbind(wish, false);
	else
		*link = wish;
	return error;
}

static int remove_wish(void *data)
{
	LOCKED();
	struct wish *sought = data, **link = find(sought), *wish = *link;

	if (!wish)
		return library_fail(ENOENT, "%s has no such probes with this data", sought->name);
	unbind(wish, false);
	*link = wish->next;
	free(wish);
	return 0;
}

static int wish_new(const char *name, struct call_probes probes, struct wish **out)
{
	if (!name || !*name || *name == '@')
		return library_fail(EINVAL, "a probe needs the name of a function");
	if (!probes.on_entry && !probes.on_return)
		return library_fail(EINVAL, "both probes for %s are NULL", name);

	size_t size = strlen(name) + 1;
	struct wish *wish = *out = calloc(1, sizeof(*wish) + 2 * size);

	if (!wish)
		return library_fail(ENOMEM, "there is no memory for %s", name);
	wish->probes = probes;
	wish->symbol = memcpy(mempcpy(wish->name, name, size), name, size);

	char *at = strchr(wish->symbol, '@');

	if (at) {
		*at = '\0';
		wish->module = at + 1;
	}
	return 0;
}

int pwire_probe_named(const char *name, pwire_call_probe *on_entry, pwire_call_probe *on_return,
                      void *data)
{
	struct wish *wish = NULL;
	int error = wish_new(name, (struct call_probes){ on_entry, on_return, data }, &wish)
	                    ?: functions_check_cpu()
	                    ?: loader_listen(hear_loader)
	                    ?: loader_hold(add_wish, wish);

	if (error)
		free(wish);
	return error;
}

int pwire_unprobe_named(const char *name, pwire_call_probe *on_entry, pwire_call_probe *on_return,
                        void *data)
{
	struct wish *sought = NULL;
	int error = wish_new(name, (struct call_probes){ on_entry, on_return, data }, &sought)
	                    ?: loader_hold(remove_wish, sought);

	free(sought);
	return error;
}
