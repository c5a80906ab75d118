/* Weights as people read them. */
#pragma once
#include <stdint.h>

#include "abi/log_format.h"

/* Returned by value, so that amount(...).text can be an argument of printf. */
struct amount {
	char text[32];
};

/* "1.234 s", "12.5 MB" or "12,345". */
struct amount amount(enum log_unit unit, uint64_t weight);

/* "seconds", "bytes" or "count": what JSON keys end in. */
const char *unit_name(enum log_unit unit);

/* The weight in that unit: nanoseconds become seconds. */
double unit_value(enum log_unit unit, uint64_t weight);

/* 0 if whole is 0. */
double percent(uint64_t part, uint64_t whole);
