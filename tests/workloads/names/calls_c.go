// Calls C that has no frame pointers, from two functions whose frames are alike.
//
//	calls_c ROUNDS MICROSECONDS
//
// In each round, first spends three times MICROSECONDS in C, and then second spends them once.
package main

/*
#cgo CFLAGS: -O2 -g -fomit-frame-pointer
#include <time.h>

static double cpu_us(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

#define BURNER(name, factor)                                       \
	__attribute__((noipa)) static long name(long us)           \
	{                                                          \
		unsigned long value = 1;                           \
		for (double end = cpu_us() + us; cpu_us() < end;)  \
			for (int i = 0; i < 20000; i++)            \
				value = value * factor + (value >> 33); \
		return value;                                      \
	}

BURNER(first_in_c, 6364136223846793005)
BURNER(second_in_c, 2862933555777941757)
*/
import "C"

import (
	"os"
	"strconv"
)

var sink C.long

//go:noinline
func first(us int) { sink += C.first_in_c(C.long(us)) }

//go:noinline
func second(us int) { sink += C.second_in_c(C.long(us)) }

func main() {
	rounds, _ := strconv.Atoi(os.Args[1])
	us, _ := strconv.Atoi(os.Args[2])
	for i := 0; i < rounds; i++ {
		first(3 * us)
		second(us)
	}
}
