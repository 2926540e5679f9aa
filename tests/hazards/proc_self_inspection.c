// Started with only descriptors 0 to 2, it checks before and after heavy work that it has no
// others, one thread and no children. Exposes a descriptor, thread or child the tracer adds.
//
// calls: leaf=200000 inspect=3
#define _GNU_SOURCE
#include "hazard.h"
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long leaves;

TRACED void leaf(void)
{
	leaves++;
}

TRACED void inspect(void)
{
	DIR *dir = opendir("/proc/self/fd");
	CHECK(dir && dirfd(dir) == 3);
	int descriptors = 0;
	for (struct dirent *entry; (entry = readdir(dir));)
		descriptors += entry->d_name[0] != '.';
	closedir(dir);
	CHECK(descriptors == 4);

	FILE *file = fopen("/proc/self/status", "r");
	CHECK(file);
	int threads = 0;
	for (char line[256]; fgets(line, sizeof line, file);)
		sscanf(line, "Threads: %d", &threads);
	fclose(file);
	CHECK(threads == 1);
	CHECK(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
}

int main(void)
{
	inspect();
	for (int i = 0; i < 200000; i++)
		leaf();
	pid_t pid = fork();
	if (pid == 0) {
		inspect();
		return 0;
	}
	int status;
	CHECK(pid > 0 && wait(&status) == pid && status == 0);
	inspect();
	puts("nothing extra in the process");
	return 0;
}
