/* Just enough of the protocol buffer encoding to write pprof's messages. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* Empty when zeroed; free `bytes` after use. */
struct message {
	uint8_t *bytes;
	size_t size, capacity;
};

/* A bare number: one item of a packed repeated field. */
void message_varint(struct message *message, uint64_t value);

/* An integer or boolean field. Zero, the default, is left out. */
void message_uint(struct message *message, unsigned field, uint64_t value);

/* Fields that are already encoded. */
void message_append(struct message *message, const void *bytes, size_t size);

void message_bytes(struct message *message, unsigned field, const void *bytes, size_t size);

/* Adds inner as a nested message or a packed field, and empties it for its next use. */
void message_nest(struct message *message, unsigned field, struct message *inner);
