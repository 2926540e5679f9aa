#include "record/windows.h"

#include "base/lock.h"

void windows_init(struct windows *windows, bool is_on)
{
	*windows = (struct windows){ .list = g_array_new(false, false, sizeof(struct on_window)) };
	if (is_on)
		windows_switch(windows, true, 0);
}

void windows_clear(struct windows *windows)
{
	g_clear_pointer(&windows->list, g_array_unref);
}

void windows_switch(struct windows *windows, bool is_on, uint64_t time)
{
	LOCKED(&windows->lock);

	if (is_on)
		g_array_append_vals(windows->list, &(struct on_window){ time, NEVER }, 1);
	else
		g_array_index(windows->list, struct on_window, windows->list->len - 1).end = time;
}

struct on_window windows_find(struct windows *windows, uint64_t time)
{
	LOCKED(&windows->lock);
	struct on_window found = { NEVER, NEVER };

	/* Events are recent, so the search from the back is short. */
	for (guint i = windows->list->len; i-- > 0;) {
		if (g_array_index(windows->list, struct on_window, i).end < time)
			break;
		found = g_array_index(windows->list, struct on_window, i);
	}
	return found;
}
