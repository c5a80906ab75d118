/*
 * cpu_time FILE CMD...: runs CMD, keeps its exit status, and writes to FILE what getrusage gives
 * for it and the descendants it waited for, as JSON.
 */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static int write_usage(const char *path, const struct rusage *usage)
{
	FILE *out = fopen(path, "w");
	if (!out)
		return -1;
	double user = seconds(usage->ru_utime), system = seconds(usage->ru_stime);
	fprintf(out, "{\"seconds\": %f, \"user_seconds\": %f, \"system_seconds\": %f, ",
		user + system, user, system);
	fprintf(out, "\"page_faults\": %ld, \"max_rss_kb\": %ld}\n",
		usage->ru_minflt + usage->ru_majflt, usage->ru_maxrss);
	return fclose(out);
}

int main(int argc, char **argv)
{
	if (argc < 3) {
		fputs("usage: cpu_time FILE CMD...\n", stderr);
		return 125;
	}
	pid_t child = fork();
	if (!child) {
		execvp(argv[2], argv + 2);
		perror(argv[2]);
		_exit(127);
	}

	int status;
	struct rusage usage;
	if (child < 0 || wait4(child, &status, 0, &usage) < 0 || write_usage(argv[1], &usage)) {
		perror("cpu_time");
		return 125;
	}
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
