/* shop hot_loop|leak|copies: an ordinary program with one planted cause, on the line that names it.
 */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define APART __attribute__((noipa))

static volatile unsigned long sink;
static void *volatile kept;

APART static void look_up_discount_for_every_customer_again(void)
{
	/* clang-format off */
	for (unsigned long i = 0; i < 2000000; i++) sink += i * i; /* hot loop */
	/* clang-format on */
}

APART static void format_receipt(void)
{
	kept = malloc(1 << 20);
	free(kept);
}

APART static void remember_order(const char *text)
{
	kept = strdup(text); /* leak */
}

APART static void copy_orders(char *text, size_t size)
{
	memmove(text + 64, text, size - 65);
	sink += strlen(text);
	sink += memcmp(text, text + 1, size - 2);
	sink += strchr(text, '!') != NULL;
}

int main(int argc, char **argv)
{
	static char text[200000];
	memset(text, 'x', sizeof text - 1);
	const char *cause = argv[argc - 1];
	for (int i = 0; !strcmp(cause, "leak") && i < 200; i++) {
		format_receipt();
		remember_order(text);
	}
	while (!strcmp(cause, "hot_loop") && clock() < CLOCKS_PER_SEC / 2) {
		look_up_discount_for_every_customer_again();
		format_receipt();
	}
	while (!strcmp(cause, "copies") && clock() < CLOCKS_PER_SEC)
		for (int i = 0; i < 100; i++)
			copy_orders(text, sizeof text);
	return 0;
}
