/* Names a method, and finds its lines. */
#pragma once
#include "capture/runtimes/hotspot/jvm.h"

struct method {
	uint64_t body, pool;
	uint64_t code, code_size; /* its bytecode; a native method has none */
};

/* Fails if what lies there is no Method. */
bool method_read(struct jvm_reader *reader, uint64_t address, struct method *method);

/* Its id among the functions, or 0. It is found by its names, since any address is reused. */
uint32_t method_function(struct jvm_reader *reader, const struct method *method);

/* 0 if unknown. */
uint32_t method_line(struct jvm_reader *reader, const struct method *method, int32_t bci);
