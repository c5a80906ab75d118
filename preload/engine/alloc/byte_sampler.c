#include "engine/alloc/byte_sampler.h"

#include "base/text.h"
#include "self/process.h"

static void begin_stride(struct byte_sampler *sampler, uint64_t stride)
{
	static _Atomic uint64_t samplers;
	if (!sampler->draws)
		sampler->draws = hash_mix(process.random, ++samplers);
	uint64_t picked = hash_mix(0, sampler->draws++) % stride;
	sampler->left = sampler->rest + picked;
	sampler->rest = stride - picked;
	sampler->stride = stride;
}

uint64_t byte_sampler_weigh(struct byte_sampler *sampler, uint64_t size, uint64_t stride)
{
	uint64_t weight = 0;
	if (size >= sampler->exact_from)
		return size;
	if (!sampler->stride)
		begin_stride(sampler, stride);
	while (size > sampler->left) {
		size -= sampler->left;
		uint64_t whole =
			size > sampler->rest ? (size - sampler->rest) / stride * stride : 0;
		size -= whole;
		weight += sampler->stride + whole;
		begin_stride(sampler, stride);
	}
	sampler->left -= size;
	return weight;
}
