#include "session/attach/loading.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/io.h"
#include "plan/special.h"
#include "session/timebase.h"

#define PATIENCE_NS UINT64_C(5000000000)

enum {
	RETRY_US = 500,
	CONTENDED = 2, /* what libc waits for its locks to stop being */
};

struct loading {
	struct call call; /* first */
	struct tracee *tracee;
	const struct runtime_file *file;
	GMappedFile *library;
	uint64_t loader_state;
	GHashTable *allocators; /* by inode: whether the module defines malloc() */
	bool is_opening;
	int failure; /* of the last system call that had one */
};

static bool is_in_allocator(struct loading *loading, const struct mapping *code)
{
	void *key = GSIZE_TO_POINTER(code->inode), *known;

	if (!g_hash_table_lookup_extended(loading->allocators, key, NULL, &known)) {
		known = GINT_TO_POINTER(tracee_symbol(loading->tracee, code, "malloc") != 0);
		g_hash_table_insert(loading->allocators, key, known);
	}
	return known;
}

/* One that waits for a lock may hold another. */
static bool waits_for_work(struct arch_registers *registers)
{
	if (sleep_was_cut_short(registers))
		return true;
	return arch_will_restart(registers) && *arch_syscall_result(registers) != RESTART_ALWAYS &&
	       !(*arch_syscall_number(registers) == SYS_futex &&
	         (*arch_syscall_argument(registers, 1) & FUTEX_CMD_MASK) == FUTEX_WAIT &&
	         (uint32_t)*arch_syscall_argument(registers, 2) == CONTENDED);
}

/* dlopen() allocates, and takes the loader's locks: the thread must be in the middle of neither. */
static bool may_load(struct loading *loading, struct held_thread *thread)
{
	const struct tracee *tracee = loading->tracee;
	const struct mapping *code =
		mapping_at(tracee->mappings, arch_resume_pc(&thread->registers));
	struct r_debug state;

	if (!code || *code->path == '[' || strstr(code->path, "/" ARCH_LOADER_NAME) ||
	    !tracee_read(tracee, loading->loader_state, &state, sizeof(state)) || !state.r_map ||
	    state.r_state != RT_CONSISTENT)
		return false;
	return (waits_for_work(&thread->registers) || !*code->path ||
	        !is_in_allocator(loading, code)) &&
	       call_is_possible(tracee, thread) && !thread_is_in_handler(tracee, thread);
}

static bool names_runtime(const struct loading *loading, uint64_t address)
{
	g_autofree char *name = g_malloc(loading->call.size);

	return tracee_read(loading->tracee, address, name, loading->call.size) &&
	       memcmp(name, loading->call.data, loading->call.size) == 0;
}

static void make_memory_file(const struct loading *loading, pid_t tid)
{
	struct arch_registers registers;

	if (!thread_read_registers(tid, &registers))
		return;
	*arch_syscall_number(&registers) = SYS_memfd_create;
	*arch_syscall_argument(&registers, 0) =
		loading->call.copy + loading->call.size - sizeof(RUNTIME_LIBRARY_NAME);
	*arch_syscall_argument(&registers, 1) = MFD_CLOEXEC;
	thread_write_registers(tid, &registers);
}

/* Another thread could have put any file there that it can read, and we may have more rights. */
static int open_memory_file(struct task task, int descriptor)
{
	g_autofree char *theirs = task_path(task, descriptor, "");
	AUTO_FD int handle = open(theirs, O_PATH | O_CLOEXEC);
	g_autofree char *ours = g_strdup_printf("/proc/self/fd/%d", handle);
	g_autofree char *name = g_file_read_link(ours, NULL);
	struct stat file;

	if (handle < 0 || fstat(handle, &file))
		return -1;
	errno = EBADF;
	return !g_strcmp0(name, "/memfd:" RUNTIME_LIBRARY_NAME " (deleted)") &&
	                       S_ISREG(file.st_mode) && !file.st_nlink && !file.st_size
	               ? open(ours, O_WRONLY | O_CLOEXEC)
	               : -1;
}

/* The start goes in last, so the loader takes a file that we leave half written for no library. */
static void fill_memory_file(struct loading *loading, pid_t tid, int descriptor)
{
	const char *contents = g_mapped_file_get_contents(loading->library);
	AUTO_FD int file =
		open_memory_file((struct task){ loading->tracee->task.pid, tid }, descriptor);

	if (file < 0 || lseek(file, SELFMAG, SEEK_SET) < 0 ||
	    !write_fully(file, contents + SELFMAG,
	                 g_mapped_file_get_length(loading->library) - SELFMAG) ||
	    pwrite(file, contents, SELFMAG, 0) < 0)
		loading->failure = errno;
}

/* When the loader opens the library, it gets a new memory file instead. */
static void watch_loader(struct call *call, pid_t tid, const struct __ptrace_syscall_info *syscall)
{
	struct loading *loading = (struct loading *)call;

	if (syscall->op == PTRACE_SYSCALL_INFO_ENTRY) {
		loading->is_opening = syscall->entry.nr == SYS_openat &&
		                      names_runtime(loading, syscall->entry.args[1]);
		if (loading->is_opening)
			make_memory_file(loading, tid);
	} else if (syscall->exit.is_error) {
		loading->failure = -syscall->exit.rval;
	} else if (loading->is_opening) {
		fill_memory_file(loading, tid, syscall->exit.rval);
	}
}

/* Tries each thread once. Sets `*was_called` if one was fit for it. */
static bool try_threads(struct loading *loading, bool *was_called, GError **error)
{
	struct tracee *tracee = loading->tracee;
	g_autoptr(GArray) tids = tasks_in(tracee->task.pid);

	for (const pid_t *tid = (const pid_t *)tids->data; *tid; tid++) {
		AUTO_HOLD hold = hold_new(tracee);

		if (!hold_one(&hold, *tid, error))
			return false;
		*was_called = hold.threads->len && may_load(loading, hold_thread(&hold, 0));
		if (!*was_called)
			continue;
		if (!call_make(tracee, hold_thread(&hold, 0), &loading->call, error))
			return false;
		/* The thread needs the runtime as soon as it is released. */
		if (sleep_was_cut_short(&hold_thread(&hold, 0)->registers) &&
		    tracee_refresh(tracee, NULL))
			link_open(&(struct link){ 0 }, tracee, loading->file, NULL);
		break;
	}
	return true;
}

static bool call_loader(struct loading *loading, GError **error)
{
	uint64_t deadline_ns = monotonic_ns() + PATIENCE_NS;
	bool was_called = false;

	while (try_threads(loading, &was_called, error) && tracee_refresh(loading->tracee, error)) {
		if (was_called)
			return true;
		if (monotonic_ns() > deadline_ns)
			return fail(
				error, ERROR_FAILED,
				"cannot attach to %s: no thread came out of the allocator, libc "
				"or a signal handler, or had 64k of stack to spare; try again "
				"when it is idle",
				loading->tracee->title);
		g_usleep(RETRY_US);
	}
	return false;
}

bool load_runtime(struct tracee *tracee, const struct runtime_file *file, const char *runtime_path,
                  GError **error)
{
	/* Debuggers find the library by this name. The loader would expand a dollar in it. */
	const char *name = g_str_has_suffix(runtime_path, RUNTIME_LIBRARY_NAME)
	                           ? runtime_path
	                           : "/" RUNTIME_LIBRARY_NAME;
	g_autoptr(GMappedFile) library = g_mapped_file_new(runtime_path, false, error);
	g_autoptr(GHashTable) allocators = g_hash_table_new(NULL, NULL);
	struct loading loading = {
		.call = { tracee_symbol(tracee, tracee_find_file(tracee, LIBC), "dlopen"), name,
		          strlen(name) + 1, RTLD_NOW | RTLD_GLOBAL, watch_loader, 0 },
		.tracee = tracee,
		.file = file,
		.library = library,
		.loader_state = library ? tracee_loader_state(tracee, error) : 0,
		.allocators = allocators,
	};

	if (!loading.loader_state)
		return false;
	if (!loading.call.function ||
	    !tracee_symbol(tracee, tracee_find_file(tracee, ARCH_LOADER_NAME), "__rseq_offset"))
		return fail(error, ERROR_FAILED,
		            "cannot trace %s: its libc is older than glibc 2.35, or cannot be read",
		            tracee->title);
	if (!call_loader(&loading, error))
		return false;
	return tracee_find_file(tracee, RUNTIME_LIBRARY_NAME) ||
	       fail(error, ERROR_FAILED, "%s could not load the runtime: %s", tracee->title,
	            loading.failure ? g_strerror(loading.failure)
	                            : "it may have no room for more thread-local storage; start it "
	                              "under probewire instead");
}
