#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "psym/attach/attach.h"

#define SEPARATORS ", \t\r\n"

static struct error *add_pid(const char *word, pid_list *pids)
{
	char *end;
	long number = strtol(word, &end, 10);
	if (!isdigit((unsigned char)*word) || *end || number < 1 || number > INT_MAX)
		return error_with_remedy("give numbers, as in -p 1234,1240 or -p \"$(pidof NAME)\"",
					 "'%s' is no process id", word);
	long process = proc_status_number((pid_t)number, "Tgid");
	pid_t pid = (pid_t)(process > 0 ? process : number);
	if (!pid_list_has(pids, pid))
		*vector_add(pids) = pid;
	return NULL;
}

struct error *parse_pids(const char *const *texts, pid_list *pids)
{
	struct error *error = NULL;
	for (; *texts && !error; texts++) {
		AUTO_FREE char *copy = xstrdup(*texts);
		for (char *rest = copy, *word; !error && (word = strsep(&rest, SEPARATORS));)
			if (*word)
				error = add_pid(word, pids);
	}
	if (!error && !pids->count)
		error = error_with_remedy("if pidof or pgrep gave it, they found no such process",
					  "the list of process ids is empty");
	return error;
}
