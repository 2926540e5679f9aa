#include "kernel/hooks.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/message.h"
#include "base/units.h"
#include "kernel/btf.h"
#include "kernel/system_calls.h"

enum {
	/* fentry costs the least for each call, but takes long to attach and to take off. */
	FEW_FUNCTIONS = 16,
	MAX_SINGLE_HOOKS = 1000,
	LEAST_RETURN_POOL = 1024,
	KPROBE_AT_RETURN = 1, /* the kprobe PMU's format/retprobe */
};

struct kernel_hooks {
	struct kernel_object *object;
	GArray *links, *programs; /* descriptors */
	GArray *system_calls;
};

struct kernel_hooks *kernel_hooks_new(struct kernel_object *object)
{
	struct kernel_hooks *hooks = g_new(struct kernel_hooks, 1);

	*hooks = (struct kernel_hooks){ object, g_array_new(false, false, sizeof(int)),
		                        g_array_new(false, false, sizeof(int)),
		                        g_array_new(false, false, sizeof(uint32_t)) };
	return hooks;
}

static bool keep_link(struct kernel_hooks *hooks, int link)
{
	if (link >= 0)
		g_array_append_val(hooks->links, link);
	return link >= 0;
}

static void drop_links_from(struct kernel_hooks *hooks, size_t count)
{
	for (size_t i = hooks->links->len; i-- > count;)
		close(g_array_index(hooks->links, int, i));
	g_array_set_size(hooks->links, count);
}

void kernel_hooks_free(struct kernel_hooks *hooks)
{
	system_calls_unhook(hooks->object, hooks->system_calls);
	g_array_unref(hooks->system_calls);
	drop_links_from(hooks, 0);
	for (size_t i = 0; i < hooks->programs->len; i++)
		program_close(hooks->object, g_array_index(hooks->programs, int, i));
	g_array_unref(hooks->links);
	g_array_unref(hooks->programs);
	g_free(hooks);
}

static int original(const struct kernel_hooks *hooks, const char *name)
{
	return LIBBPF(bpf_program__fd)(program_named(hooks->object, name));
}

static int copy(struct kernel_hooks *hooks, const char *name, struct program_target target)
{
	int program = program_copy(hooks->object, name, target);

	if (program >= 0)
		g_array_append_val(hooks->programs, program);
	return program;
}

static bool add_link(struct kernel_hooks *hooks, int program, int target, enum bpf_attach_type type,
                     const struct bpf_link_create_opts *options)
{
	return program >= 0 && target >= 0 &&
	       keep_link(hooks, LIBBPF(bpf_link_create)(program, target, type, options));
}

/* The event stays disabled: the program runs regardless, on every CPU. */
static bool link_to_event(struct kernel_hooks *hooks, const char *program,
                          struct perf_event_attr event, uint64_t cookie)
{
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = cookie);

	event.size = sizeof(event);
	event.disabled = true;

	AUTO_FD int fd = syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	/* A tracepoint takes each program once, so a second hook needs a copy. */
	return add_link(hooks, original(hooks, program), fd, BPF_PERF_EVENT, &options) ||
	       (errno == EEXIST &&
	        add_link(hooks, copy(hooks, program, (struct program_target){ 0 }), fd,
	                 BPF_PERF_EVENT, &options));
}

static bool link_fentry(struct kernel_hooks *hooks, const struct kernel_function *function,
                        bool at_return)
{
	struct kernel_object *object = hooks->object;
	struct program_target target = { .type = at_return ? BPF_TRACE_FEXIT : BPF_TRACE_FENTRY };
	LIBBPF_OPTS(bpf_link_create_opts, options, .tracing.cookie = function->cookie);

	object->btf = object->btf ?: kernel_btf_new();
	return kernel_btf_find(object->btf, function, &target) &&
	       add_link(hooks, copy(hooks, at_return ? "fentry_return" : "fentry_entry", target), 0,
	                target.type, &options);
}

static bool link_kprobe(struct kernel_hooks *hooks, const struct kernel_function *function,
                        bool at_return)
{
	g_autofree char *type = NULL;

	if (!g_file_get_contents("/sys/bus/event_source/devices/kprobe/type", &type, NULL, NULL))
		return false;
	return link_to_event(hooks, at_return ? "kprobe_return" : "kprobe_entry",
	                     (struct perf_event_attr){ .type = g_ascii_strtoull(type, NULL, 10),
	                                               .config = at_return ? KPROBE_AT_RETURN : 0,
	                                               .probe_offset = function->names->address },
	                     function->cookie);
}

typedef bool linker(struct kernel_hooks *hooks, const struct kernel_function *function,
                    bool at_return);

/* The return comes first, so that no entry is seen whose return is not. */
static bool try_method(struct kernel_hooks *hooks, struct kernel_function *function, linker *link,
                       const char *method)
{
	size_t before = hooks->links->len;

	if ((function->is_entry_only || link(hooks, function, true)) &&
	    link(hooks, function, false))
		function->method = method;
	else
		drop_links_from(hooks, before);
	return function->method;
}

static bool is_left(const struct kernel_function *function)
{
	return !function->method && !function->reason;
}

static bool link_set(struct kernel_hooks *hooks, const GArray *addresses, const GArray *cookies,
                     bool at_return)
{
	struct program_target target = { .type = BPF_TRACE_KPROBE_MULTI };
	LIBBPF_OPTS(bpf_link_create_opts, options,
	            .kprobe_multi = { .flags = at_return ? BPF_F_KPROBE_MULTI_RETURN : 0,
	                              .cnt = addresses->len,
	                              .addrs = (const void *)addresses->data,
	                              .cookies = (const void *)cookies->data });

	return add_link(hooks, copy(hooks, at_return ? "kprobe_return" : "kprobe_entry", target), 0,
	                target.type, &options);
}

/* One address with no probe site fails the whole set, and of namesakes only some may have one. */
static bool try_set(struct kernel_hooks *hooks, const struct kernel_symbols *symbols,
                    GArray *functions, bool with_namesakes)
{
	g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(uint64_t));
	g_autoptr(GArray) cookies = g_array_new(false, false, sizeof(uint64_t));
	g_autoptr(GPtrArray) members = g_ptr_array_new();
	size_t before = hooks->links->len;

	for (size_t i = 0; i < functions->len; i++) {
		struct kernel_function *function = kernel_function_at(functions, i);

		if (!is_left(function) || (function->has_namesake && !with_namesakes))
			continue;
		g_array_append_val(addresses, function->names->address);
		g_array_append_vals(cookies, &(uint64_t){ function->cookie }, 1);
		g_ptr_array_add(members, function);
	}
	/* Before 6.14 calls that await their return share a pool, sized by the length of this list.
	 */
	for (size_t pad = members->len && kernel_symbols_have(symbols, "fprobe_exit_handler")
	                          ? LEAST_RETURN_POOL
	                          : 0;
	     addresses->len < pad;) {
		const struct kernel_function *again = members->pdata[0];

		g_array_append_val(addresses, again->names->address);
		g_array_append_vals(cookies, &(uint64_t){ again->cookie }, 1);
	}
	if (!link_set(hooks, addresses, cookies, true) ||
	    !link_set(hooks, addresses, cookies, false)) {
		drop_links_from(hooks, before);
		return false;
	}
	for (size_t i = 0; i < members->len; i++)
		((struct kernel_function *)members->pdata[i])->method = "multi-kprobe";
	return true;
}

static size_t count_left(const GArray *functions)
{
	size_t count = 0;

	for (size_t i = 0; i < functions->len; i++)
		count += is_left(kernel_function_at(functions, i));
	return count;
}

static bool wants_system_calls(const struct kernel_symbols *symbols, const GArray *functions)
{
	size_t count = 0;

	for (size_t i = 0; i < functions->len; i++)
		count += is_system_call(kernel_function_at(functions, i));
	return count > FEW_FUNCTIONS && symbols->system_call_table;
}

static bool wants_set(const struct kernel_symbols *symbols, const GArray *functions)
{
	return count_left(functions) > FEW_FUNCTIONS &&
	       kernel_symbols_have(symbols, "register_fprobe");
}

void kernel_foresee_methods(const struct kernel_symbols *symbols, GArray *functions)
{
	for (size_t i = wants_system_calls(symbols, functions) ? functions->len : 0; i-- > 0;)
		if (is_system_call(kernel_function_at(functions, i)) &&
		    is_left(kernel_function_at(functions, i)))
			kernel_function_at(functions, i)->method = SYSTEM_CALL_METHOD;

	struct kernel_btf *btf = wants_set(symbols, functions) ? NULL : kernel_btf_new();
	struct program_target target;

	for (size_t i = 0; i < functions->len; i++) {
		struct kernel_function *function = kernel_function_at(functions, i);

		if (is_left(function))
			function->method = !btf ? "multi-kprobe"
			                   : kernel_btf_find(btf, function, &target) ? "fentry"
			                                                             : "kprobe";
	}
	g_clear_pointer(&btf, kernel_btf_free);
}

static bool check_single_hooks(size_t count, GError **error)
{
	if (count > MAX_SINGLE_HOOKS)
		return fail(error, ERROR_FAILED,
		            "%s kernel functions are selected, and a kernel without CONFIG_FPROBE "
		            "takes minutes for over %s; select fewer",
		            format_count(count).text, format_count(MAX_SINGLE_HOOKS).text);
	if (count > 4 * FEW_FUNCTIONS)
		say("hooking %s kernel functions one by one; that and the unhooking take a while",
		    format_count(count).text);
	return true;
}

bool kernel_hook_functions(struct kernel_hooks *hooks, const struct kernel_symbols *symbols,
                           GArray *functions, GError **error)
{
	if (wants_system_calls(symbols, functions) &&
	    !system_calls_hook(hooks->object, symbols, functions, hooks->system_calls, error))
		return false;
	if (count_left(functions) > FEW_FUNCTIONS &&
	    !kernel_functions_check(symbols, functions, error))
		return false;
	if (wants_set(symbols, functions) && !try_set(hooks, symbols, functions, true))
		try_set(hooks, symbols, functions, false);
	if (!check_single_hooks(count_left(functions), error))
		return false;
	for (size_t i = 0; i < functions->len; i++) {
		struct kernel_function *function = kernel_function_at(functions, i);

		if (is_left(function) && !try_method(hooks, function, link_fentry, "fentry") &&
		    !try_method(hooks, function, link_kprobe, "kprobe"))
			function->reason = "the kernel allows no probe in it";
	}
	return true;
}

static bool link_raw(struct kernel_hooks *hooks, int program, const char *tracepoint)
{
	return program >= 0 &&
	       keep_link(hooks, LIBBPF(bpf_raw_tracepoint_open)(tracepoint, program));
}

/* Each hook has its own, as each misses its own events and may come off before the others. */
static bool link_miss_counter(struct kernel_hooks *hooks, const char *tracepoint)
{
	const char *counter = "count_missed_tracepoint", *name = strchr(tracepoint, ':') + 1;

	/* Those of system calls have no raw form, and never come inside another probe. */
	return g_str_has_prefix(tracepoint, "syscalls:") ||
	       link_raw(hooks, original(hooks, counter), name) ||
	       (errno == EEXIST &&
	        link_raw(hooks, copy(hooks, counter, (struct program_target){ 0 }), name));
}

bool kernel_hook_tracepoint(struct kernel_hooks *hooks, const char *program,
                            const struct kernel_tracepoint *tracepoint, uint32_t id, GError **error)
{
	const char *name = tracepoint->type->name;
	union tracepoint_cookie cookie = { { id, tracepoint->extent } };
	struct perf_event_attr event = { .type = PERF_TYPE_TRACEPOINT,
		                         .config = tracepoint->number };
	size_t before = hooks->links->len;

	if (!link_miss_counter(hooks, name))
		return fail_errno(error, "cannot count the events of %s that the kernel would miss",
		                  name);
	if (link_to_event(hooks, program, event, cookie.word))
		return true;
	fail_errno(error, "cannot attach to %s", name);
	drop_links_from(hooks, before);
	return false;
}
