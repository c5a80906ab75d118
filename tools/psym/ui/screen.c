#include "psym/ui/screen.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/memory.h"

/* The alternate screen, with no cursor and no wrapping of long lines; and back. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[0m\033[?7h\033[?25h\033[?1049l"

static struct termios saved_modes;
static bool has_keyboard;
static sigset_t waiting_mask;

bool screen_available(void)
{
	const char *term = getenv("TERM");
	return isatty(STDOUT_FILENO) && !(term && !strcmp(term, "dumb"));
}

/* Not stdio: signal handlers call this. A terminal that has gone needs no restoring. */
static void send_codes(const char *codes)
{
	ssize_t written = write(STDOUT_FILENO, codes, strlen(codes));
	(void)written;
}

static void enter(void)
{
	struct termios modes = saved_modes;
	modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	modes.c_cc[VMIN] = 1;
	modes.c_cc[VTIME] = 0;
	if (has_keyboard)
		tcsetattr(STDIN_FILENO, TCSANOW, &modes);
	send_codes(ENTER);
}

static void leave(void)
{
	if (has_keyboard)
		tcsetattr(STDIN_FILENO, TCSANOW, &saved_modes);
	send_codes(LEAVE);
}

/* Lets the signal do what it would have. Only a suspension comes back. */
static void step_aside(int signal_number)
{
	leave();
	sigset_t only;
	sigemptyset(&only);
	sigaddset(&only, signal_number);
	signal(signal_number, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(signal_number);
	signal(signal_number, step_aside);
	enter();
}

static void interrupt_wait(int signal_number)
{
	(void)signal_number;
}

void screen_open(void)
{
	static const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGABRT, SIGBUS};
	has_keyboard = !tcgetattr(STDIN_FILENO, &saved_modes);
	for (size_t i = 0; i < COUNT_OF(signals); i++)
		if (signal(signals[i], step_aside) == SIG_IGN)
			signal(signals[i], SIG_IGN);
	/* Held back until the next wait, so that no redraw is missed. */
	sigset_t redraws;
	sigemptyset(&redraws);
	sigaddset(&redraws, SIGWINCH);
	sigaddset(&redraws, SIGCONT);
	sigprocmask(SIG_BLOCK, &redraws, &waiting_mask);
	signal(SIGWINCH, interrupt_wait);
	signal(SIGCONT, interrupt_wait);
	atexit(leave);
	setvbuf(stdout, NULL, _IOFBF, 0);
	enter();
}

struct screen_size screen_size(void)
{
	struct winsize size;
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) || !size.ws_row || !size.ws_col)
		return (struct screen_size){24, 80};
	return (struct screen_size){size.ws_row, size.ws_col};
}

void screen_show(const char *text)
{
	size_t rows = screen_size().rows;
	for (size_t row = 1; row <= rows; row++) {
		int length = (int)strcspn(text, "\n");
		printf("\033[%zuH\033[K%.*s", row, length, text);
		text += length + (text[length] == '\n');
	}
	fflush(stdout);
}

int screen_wait(uint64_t timeout_ns)
{
	struct pollfd keyboard = {has_keyboard ? STDIN_FILENO : -1, POLLIN, 0};
	struct timespec timeout = {(time_t)(timeout_ns / 1000000000), timeout_ns % 1000000000};
	int ready = ppoll(&keyboard, 1, &timeout, &waiting_mask);
	if (ready <= 0)
		return ready ? SCREEN_REDRAW : SCREEN_TIMEOUT;
	unsigned char key;
	if (read(STDIN_FILENO, &key, 1) != 1)
		return 'q';
	/* The rest of an arrow or function key would pass for letters. */
	if (key == '\033')
		tcflush(STDIN_FILENO, TCIFLUSH);
	return key;
}
