/*
 * Follows a thread's chain of frames. From 3.11 on, one native call of the interpreter runs several
 * of them, and leaves a marker on the C stack: a _PyCFrame in 3.11, and later a frame of the chain.
 * The signal may come half way through a call or a return, when a link is still stale.
 */
#include "capture/runtimes/cpython_reader.h"

enum { OWNED_BY_C_STACK = 3 };

struct chain {
	struct cpython_reader *reader;
	const struct stack *native;
	struct cpython_stack *stack;
	size_t host; /* of the latest marker */
	size_t markers, steps;
	uint64_t landmark; /* for Brent's test for a cycle */
};

static bool holds(const struct stack *native, size_t index, uint64_t address)
{
	return index + 1 < native->depth && address >= native->sps[index] &&
	       address < native->sps[index + 1];
}

/* Gives the frames since the previous marker to the native frame that holds this one. */
static bool pass_marker(struct chain *chain, uint64_t marker)
{
	const struct stack *native = chain->native;
	size_t host = chain->host;
	while (host < native->depth && !holds(native, host, marker))
		host++;
	if (host == native->depth && !chain->markers && native->complete)
		return false;
	chain->markers++;
	chain->host = MIN(host, native->depth - 1);
	while (chain->stack->placed < chain->stack->count)
		chain->stack->hosts[chain->stack->placed++] = chain->host;
	return true;
}

static bool is_in_cycle(struct chain *chain, uint64_t address)
{
	if (address == chain->landmark)
		return true;
	chain->steps++;
	if (!(chain->steps & (chain->steps - 1)))
		chain->landmark = address;
	return false;
}

static bool follow(struct chain *chain, uint64_t address, uint64_t end)
{
	struct cpython_reader *reader = chain->reader;
	const struct cpython_layout *layout = reader->layout;
	struct cpython_stack *stack = chain->stack;
	struct cpython_frame frame;
	for (; address != end; address = word_in(frame.bytes, layout->frame_previous)) {
		if (address & 7 || is_in_cycle(chain, address) ||
		    !runtime_read(reader->memory, address, frame.bytes, layout->frame_size))
			return false;
		frame.address = address;
		uint64_t named = 0;
		bool is_marker =
			layout->minor >= 12 && frame.bytes[layout->frame_owner] == OWNED_BY_C_STACK;
		if (is_marker ? !pass_marker(chain, address)
			      : !cpython_name_frame(reader, &frame, &named))
			return false;
		if (named && (stack->is_cut = stack->count == LOG_MAX_DEPTH))
			break;
		if (named)
			stack->frames[stack->count++] = named;
	}
	return true;
}

/* A frame that has been popped stays as it was, so a stale link to one would look right. */
static bool is_popped(struct cpython_reader *reader, uint64_t state, uint64_t frame)
{
	uint64_t top_and_limit[2];
	return !runtime_read(reader->memory, state + reader->layout->thread_datastack_top,
			     top_and_limit, sizeof top_and_limit) ||
	       (frame >= top_and_limit[0] && frame < top_and_limit[1]);
}

static bool follow_cframes(struct chain chain, uint64_t state, uint64_t cframe)
{
	struct runtime_memory *memory = chain.reader->memory;
	uint64_t current = chain.reader->layout->cframe_current, frame, outer, outer_frame;
	chain.stack->count = chain.stack->placed = chain.stack->is_cut = 0;
	if (!runtime_read_word(memory, cframe + current, &frame) ||
	    is_popped(chain.reader, state, frame))
		return false;
	for (; frame && !chain.stack->is_cut; cframe = outer, frame = outer_frame)
		if (chain.markers > 2 * (size_t)LOG_MAX_DEPTH ||
		    !runtime_read_word(memory, cframe + current + 8, &outer) ||
		    !runtime_read_word(memory, outer + current, &outer_frame) ||
		    !follow(&chain, frame, outer_frame) ||
		    (!chain.stack->is_cut && !pass_marker(&chain, cframe)))
			return false;
	return chain.markers || chain.stack->is_cut || !holds(chain.native, 0, cframe);
}

/*
 * A call that has just begun publishes its _PyCFrame before it fills it in. That of the call before
 * it lies at the same place in that one's native frame.
 */
static bool follow_outer_cframes(struct chain chain, uint64_t state, uint64_t cframe)
{
	const struct stack *native = chain.native;
	size_t outer = cpython_next_eval(chain.reader->python, native, 1);
	return holds(native, 0, cframe) && outer < native->depth &&
	       follow_cframes(chain, state, native->sps[outer] + (cframe - native->sps[0]));
}

bool cpython_read_frames(struct cpython_reader *reader, uint64_t state, const struct stack *native,
			 struct cpython_stack *stack)
{
	const struct cpython_layout *layout = reader->layout;
	struct chain chain = {reader, native, .stack = stack};
	uint64_t top;
	if (!runtime_read_word(reader->memory, state + layout->thread_frame, &top))
		return false;
	if (layout->minor < 11)
		return follow(&chain, top, 0);
	if (layout->minor < 13)
		return follow_cframes(chain, state, top) || follow_outer_cframes(chain, state, top);
	return !is_popped(reader, state, top) && follow(&chain, top, 0) &&
	       (stack->is_cut || stack->placed == stack->count);
}
