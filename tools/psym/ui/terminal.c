#include "psym/ui/terminal.h"

#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/memory.h"

enum { PROGRESS_DELAY_MS = 400, PROGRESS_INTERVAL_MS = 100, PROGRESS_COLUMNS = 60 };

static uint64_t progress_due_ms;
static bool progress_shown;

static bool is_capable_terminal(FILE *out)
{
	/* Asked for every cell of a table, so the answer for the standard streams is kept. */
	static enum { UNKNOWN, NO, YES } answers[STDERR_FILENO + 1];
	int fd = fileno(out);
	if (fd < 0 || fd > STDERR_FILENO)
		return false;
	if (answers[fd] == UNKNOWN) {
		const char *term = getenv("TERM");
		answers[fd] = isatty(fd) && !(term && !strcmp(term, "dumb")) ? YES : NO;
	}
	return answers[fd] == YES;
}

const char *style(FILE *out, enum style which)
{
	static const char *const codes[] = {
		[STYLE_PLAIN] = "\033[0m", [STYLE_BOLD] = "\033[1m",   [STYLE_DIM] = "\033[2m",
		[STYLE_RED] = "\033[31m",  [STYLE_GREEN] = "\033[32m", [STYLE_YELLOW] = "\033[33m",
		[STYLE_CYAN] = "\033[36m",
	};
	if (!is_capable_terminal(out))
		return "";
	const char *no_color = getenv("NO_COLOR");
	return no_color && *no_color ? "" : codes[which];
}

size_t terminal_columns(void)
{
	struct winsize size;
	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) ? 0 : size.ws_col;
}

static void print_message(enum style colour, const char *prefix, const char *message,
			  const char *remedy)
{
	progress_end();
	AUTO_FREE char *text = escaped_text(message);
	fprintf(stderr, "%s%s%s %s\n", style(stderr, colour), prefix, style(stderr, STYLE_PLAIN),
		text);
	if (!remedy)
		return;
	AUTO_FREE char *advice = escaped_text(remedy);
	fprintf(stderr, "  %s\n", advice);
}

void fail_with(int status, struct error *error)
{
	print_message(STYLE_RED, "psym:", error->message, error->remedy);
	error_free(error);
	exit(status);
}

void fail(struct error *error)
{
	fail_with(EXIT_FAILURE, error);
}

void warning(struct error *error)
{
	if (error)
		print_message(STYLE_YELLOW, "psym: warning:", error->message, error->remedy);
	error_free(error);
}

void note(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *message = xvformat(format, arguments);
	va_end(arguments);
	print_message(STYLE_DIM, "psym:", message, NULL);
}

void progress(const char *stage, uint64_t done, uint64_t total)
{
	if (!is_capable_terminal(stderr))
		return;
	uint64_t now_ms = clock_ns(CLOCK_MONOTONIC_COARSE) / 1000000;
	if (!progress_due_ms)
		progress_due_ms = now_ms + PROGRESS_DELAY_MS;
	if (now_ms < progress_due_ms)
		return;
	progress_due_ms = now_ms + PROGRESS_INTERVAL_MS;
	progress_shown = true;
	AUTO_FREE char *text = shortened_text(stage, PROGRESS_COLUMNS);
	if (total)
		fprintf(stderr, "\r\033[K%s: %.0f%%", text, 100.0 * (double)done / (double)total);
	else
		fprintf(stderr, "\r\033[K%s", text);
}

void progress_end(void)
{
	if (progress_shown)
		fputs("\r\033[K", stderr);
	progress_shown = false;
	progress_due_ms = 0;
}
