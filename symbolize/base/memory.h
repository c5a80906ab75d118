/* Allocation that does not return NULL, scoped cleanup, and growable arrays. */
#pragma once
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

/* libiberty defines these names too. */
#define xmalloc base_malloc
#define xcalloc base_calloc
#define xrealloc base_realloc
#define xstrdup base_strdup
#define xstrndup base_strndup

/* Called when memory runs out; must not return. The default is abort. */
extern void (*out_of_memory)(void);

__attribute__((returns_nonnull)) void *xmalloc(size_t size);
__attribute__((returns_nonnull)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *xrealloc(void *block, size_t count, size_t size);
__attribute__((returns_nonnull)) char *xstrdup(const char *text);
__attribute__((returns_nonnull)) char *xstrndup(const char *text, size_t length);
__attribute__((format(printf, 1, 2))) char *xformat(const char *format, ...);
__attribute__((format(printf, 1, 0))) char *xvformat(const char *format, va_list arguments);

static inline void free_indirect(void *pointer)
{
	free(*(void **)pointer);
}

/* Frees the variable when it goes out of scope. */
#define AUTO_FREE __attribute__((cleanup(free_indirect), unused))

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* A growable array, empty when zeroed. */
#define VECTOR(type)                                                                               \
	struct {                                                                                   \
		type *at;                                                                          \
		size_t count, capacity;                                                            \
	}

/* Returns items with room for at least one more than *capacity, which it updates. */
__attribute__((returns_nonnull)) void *vector_grow(void *items, size_t *capacity, size_t item_size);

/* Appends an uninitialised item and returns its address. Evaluates vector more than once. */
#define vector_add(vector)                                                                         \
	((vector)->count == (vector)->capacity                                                     \
		 ? (void)((vector)->at = vector_grow((vector)->at, &(vector)->capacity,            \
						     sizeof(__typeof__(*(vector)->at))))           \
		 : (void)0,                                                                        \
	 &(vector)->at[(vector)->count++])

#define vector_free(vector) free((vector)->at)
