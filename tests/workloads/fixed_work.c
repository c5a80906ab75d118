/*
 * usage: fixed_work [PERCENT]
 *
 * A fixed amount of three kinds of work, which a busy machine slows unequally. `hot` does PERCENT
 * of its usual work.
 */
#include <stdint.h>
#include <stdlib.h>

#define KEEP __attribute__((noipa))

enum { ROUNDS = 20, TABLE_BITS = 18, ITEMS = 400 };

KEEP static uint64_t hot(long steps)
{
	uint64_t value = 1;
	for (long i = 0; i < steps; i++)
		value = value * 6364136223846793005 + (value >> 33);
	return value;
}

KEEP static uint32_t walk(uint32_t steps)
{
	static uint32_t table[1 << TABLE_BITS];
	uint32_t value = 1;
	for (uint32_t i = 0; i < steps; i++)
		value += table[(value + i) * 2654435761U >> (32 - TABLE_BITS)] += i;
	return value;
}

KEEP static uint32_t sort(uint32_t seed)
{
	uint32_t items[ITEMS];
	for (uint32_t i = 0; i < ITEMS; i++) {
		uint32_t item = (i * 2654435761U + seed) % 997, at = i;
		for (; at && items[at - 1] > item; at--)
			items[at] = items[at - 1];
		items[at] = item;
	}
	return items[ITEMS / 2];
}

int main(int argc, char **argv)
{
	long percent = argc > 1 ? strtol(argv[1], NULL, 10) : 100;
	for (int round = 0; round < ROUNDS; round++) {
		hot(200000 * percent);
		walk(1000000);
		for (uint32_t seed = 0; seed < 500; seed++)
			sort(seed);
	}
	return 0;
}
