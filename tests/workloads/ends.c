/* ends MS HOW CODE: uses that much CPU time, and then ends in that way. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	while (clock() < atol(argv[1]) * (CLOCKS_PER_SEC / 1000))
		for (volatile int i = 0; i < 100000; i++)
			continue;
	const char *how = argv[2];
	int code = atoi(argv[3]);
	setrlimit(RLIMIT_CORE, &(struct rlimit){0});
	if (!strcmp(how, "signal"))
		raise(code);
	if (!strcmp(how, "exit"))
		exit(code);
	if (!strcmp(how, "_exit"))
		_exit(code);
	if (!strcmp(how, "quick_exit"))
		quick_exit(code);
	if (!strcmp(how, "exit_group"))
		syscall(SYS_exit_group, code);
	return code;
}
