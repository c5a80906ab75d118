/* Appends a line to ./signals for each signal that it gets, and ends at SIGRTMAX. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	sigset_t all;
	sigfillset(&all);
	if (argc > 1 && !strcmp(argv[1], "stoppable"))
		sigdelset(&all, SIGTSTP);
	if (argc > 1 && !strcmp(argv[1], "own-group"))
		setpgid(0, 0);
	sigprocmask(SIG_BLOCK, &all, NULL);
	FILE *out = fopen("signals", "w");
	if (!out)
		return 1;
	setlinebuf(out);
	for (;;) {
		siginfo_t got;
		int number = sigwaitinfo(&all, &got);
		if (number == SIGRTMAX)
			return 0;
		if (number > 0 && got.si_code == SI_QUEUE)
			fprintf(out, "%d=%d\n", number, got.si_int);
		else if (number > 0)
			fprintf(out, "%d\n", number);
	}
}
