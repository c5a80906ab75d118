/* Finds the blob that holds an address. */
#pragma once
#include "capture/runtimes/hotspot/jvm.h"

struct blob {
	uint64_t start, end;   /* with its header */
	uint64_t code;	       /* its first instruction */
	uint64_t frame_bytes;  /* with the return address; 0 if it has no frame of a fixed size */
	uint64_t prologue_end; /* 0 if it gives none */
	uint64_t method;       /* 0 in a stub */
};

/* Fills jvm->heaps. */
bool code_cache_find_heaps(struct jvm_reader *reader);

bool code_cache_find(struct jvm_reader *reader, uint64_t pc, struct blob *blob);

/* A field that holds an address before JDK 23, and since then an offset from base. */
uint64_t blob_address(struct jvm_reader *reader, uint64_t field, uint64_t base);
