#include "export/protobuf.h"

#include <string.h>

#include "base/memory.h"

enum { WIRE_VARINT = 0, WIRE_SIZED = 2, WIRE_TYPE_BITS = 3, LONGEST_VARINT = 10 };

static void reserve(struct message *message, size_t size)
{
	while (message->capacity - message->size < size)
		message->bytes = vector_grow(message->bytes, &message->capacity, 1);
}

void message_varint(struct message *message, uint64_t value)
{
	reserve(message, LONGEST_VARINT);
	for (; value >= 0x80; value >>= 7)
		message->bytes[message->size++] = (uint8_t)(value | 0x80);
	message->bytes[message->size++] = (uint8_t)value;
}

void message_uint(struct message *message, unsigned field, uint64_t value)
{
	if (!value)
		return;
	message_varint(message, field << WIRE_TYPE_BITS | WIRE_VARINT);
	message_varint(message, value);
}

void message_append(struct message *message, const void *bytes, size_t size)
{
	if (!size)
		return;
	reserve(message, size);
	memcpy(message->bytes + message->size, bytes, size);
	message->size += size;
}

void message_bytes(struct message *message, unsigned field, const void *bytes, size_t size)
{
	message_varint(message, field << WIRE_TYPE_BITS | WIRE_SIZED);
	message_varint(message, size);
	message_append(message, bytes, size);
}

void message_nest(struct message *message, unsigned field, struct message *inner)
{
	message_bytes(message, field, inner->bytes, inner->size);
	inner->size = 0;
}
