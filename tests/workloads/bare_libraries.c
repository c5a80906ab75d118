/* Calls a distribution's libraries whose hot code has no CFI: for 0.6 s from one caller, 0.3 s from
 * another. */
#include "scenario.h"
#include <dlfcn.h>
#include <stdint.h>

enum { SIDE = 200, LIMBS = 300, TEXT_BYTES = 100000, FIBER_BYTES = 1 << 20 };

static void (*job)(void);

static void *function_of(const char *library, const char *name)
{
	void *handle = dlopen(library, RTLD_NOW), *function = handle ? dlsym(handle, name) : NULL;
	REQUIRE(function);
	return function;
}

#define CALLER(name, ms)                                                                           \
	FRAME static void name(void)                                                               \
	{                                                                                          \
		double end = milliseconds(CLOCK_THREAD_CPUTIME_ID) + (ms);                         \
		while (milliseconds(CLOCK_THREAD_CPUTIME_ID) < end)                                \
			job();                                                                     \
	}

CALLER(heavy, 600)
CALLER(light, 300)

FRAME static void run(void (*chosen)(void))
{
	job = chosen;
	heavy();
	light();
}

static void (*multiply)(uint64_t *, const uint64_t *, long, const uint64_t *, long);
static void (*divide)(uint64_t *, uint64_t *, long, const uint64_t *, long, const uint64_t *, long);

FRAME static void compute_with_gmp(void)
{
	static uint64_t a[LIMBS], b[LIMBS], product[2 * LIMBS], quotient[2 * LIMBS], rest[LIMBS];
	for (int i = 0; i < LIMBS; i++)
		b[i] = ~(a[i] = 0x9e3779b97f4a7c15 * (i + 1));
	for (int limbs = 3; limbs <= LIMBS; limbs += 11) {
		multiply(product, a, LIMBS, b, limbs);
		divide(quotient, rest, 0, product, LIMBS + limbs, a, limbs);
	}
}

static void gmp(void)
{
	multiply = function_of("libgmp.so.10", "__gmpn_mul");
	divide = function_of("libgmp.so.10", "__gmpn_tdiv_qr");
	run(compute_with_gmp);
}

static void (*dgemm)(int order, int a_form, int b_form, int m, int n, int k, double alpha,
		     const double *a, int a_stride, const double *b, int b_stride, double beta,
		     double *c, int c_stride);

FRAME static void compute_with_blas(void)
{
	enum { ROW_MAJOR = 101, AS_IT_IS = 111 };
	static double a[SIDE * SIDE], b[SIDE * SIDE], c[SIDE * SIDE];
	dgemm(ROW_MAJOR, AS_IT_IS, AS_IT_IS, SIDE, SIDE, SIDE, 1, a, SIDE, b, SIDE, 0, c, SIDE);
}

static void openblas(void)
{
	dgemm = function_of("libopenblas.so.0", "cblas_dgemm");
	run(compute_with_blas);
}

#define PCRE(name) function_of("libpcre2-8.so.0", "pcre2_" name "_8")

static int (*match)(void *code, const char *text, size_t size, size_t from, unsigned options,
		    void *result, void *context);
static void *pattern, *match_result;

FRAME static void search_text(void)
{
	static char text[TEXT_BYTES];
	for (int i = 0; !text[TEXT_BYTES - 1]; i++)
		text[i] = "ab cd@e "[i % 8];
	REQUIRE(match(pattern, text, sizeof text, 0, 0, match_result, NULL) == -1);
}

static void pcre(void)
{
	void *(*compile)(const char *, size_t, unsigned, int *, size_t *, void *) = PCRE("compile");
	int (*generate)(void *, unsigned) = PCRE("jit_compile");
	void *(*new_result)(unsigned, void *) = PCRE("match_data_create");
	match = PCRE("match");
	pattern = compile("(\\w+)@(\\w+)\\s(\\d|x+y)", SIZE_MAX, 0, &(int){0}, &(size_t){0}, NULL);
	match_result = new_result(8, NULL);
	REQUIRE(pattern && match_result && !generate(pattern, 1));
	run(search_text);
}

FRAME static void work_a_little(void)
{
	work(1);
}

FRAME static void fiber_body(void)
{
	run(work_a_little);
	report_ok();
	_exit(0);
}

static void boost_fiber(void)
{
	void *(*make)(void *top, size_t size, void (*body)(void)) =
		function_of("libboost_context.so", "make_fcontext");
	void (*jump)(void *context, void *data) =
		function_of("libboost_context.so", "jump_fcontext");
	char *stack = malloc(FIBER_BYTES);
	jump(make(stack + FIBER_BYTES, FIBER_BYTES, fiber_body), NULL);
}

SCENARIOS(SCENARIO(gmp), SCENARIO(openblas), SCENARIO(pcre), SCENARIO(boost_fiber))
