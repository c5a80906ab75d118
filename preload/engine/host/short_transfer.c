#include "engine/host/short_transfer.h"

#include "base/sys.h"
#include "engine/host/call_kinds.h"

static bool send_waits(long flags)
{
	return !(flags & (MSG_DONTWAIT | MSG_FASTOPEN));
}

static bool receive_waits(long fd, long flags)
{
	int type = 0;
	socklen_t size = sizeof type;
	return (flags & (MSG_WAITALL | MSG_DONTWAIT | MSG_PEEK)) == MSG_WAITALL &&
	       sys(SYS_getsockopt, fd, SOL_SOCKET, SO_TYPE, &type, &size) == 0 &&
	       type == SOCK_STREAM;
}

static bool skip_bytes(struct call *call)
{
	call->arguments[1] += call->result;
	call->arguments[2] -= call->result;
	return call->arguments[2] > 0;
}

/* Copies what follows the first done bytes to rest, and returns how many pieces that is. */
static size_t skip_pieces(const struct iovec *pieces, size_t count, size_t done, struct iovec *rest)
{
	size_t left = 0;
	if (count > IOV_MAX || !range_is_readable(pieces, count * sizeof *pieces))
		return 0;
	for (size_t i = 0; i < count; i++) {
		size_t skipped = MIN(done, pieces[i].iov_len);
		done -= skipped;
		if (skipped < pieces[i].iov_len)
			rest[left++] = (struct iovec){(char *)pieces[i].iov_base + skipped,
						      pieces[i].iov_len - skipped};
	}
	return left;
}

static bool skip_vector(struct call *call, struct transfer_rest *rest)
{
	long *arguments = call->arguments;
	arguments[2] = skip_pieces((void *)arguments[1], arguments[2], call->result, rest->pieces);
	arguments[1] = (long)rest->pieces;
	return arguments[2];
}

/* Control data goes with the first bytes. Any that a receiver has yet to get would be dropped. */
static bool skip_message(struct call *call, struct transfer_rest *rest)
{
	const struct msghdr *message = (const struct msghdr *)call->arguments[1];
	if (!range_is_readable(message, sizeof *message) ||
	    (call->number == SYS_recvmsg && message->msg_control))
		return false;
	rest->message =
		(struct msghdr){.msg_iov = rest->pieces,
				.msg_iovlen = skip_pieces(message->msg_iov, message->msg_iovlen,
							  call->result, rest->pieces)};
	call->arguments[1] = (long)&rest->message;
	return rest->message.msg_iovlen;
}

static bool skip_done(struct call *call, struct transfer_rest *rest)
{
	long *arguments = call->arguments, fd = arguments[0];
	switch (call->number) {
	case SYS_write:
		return skip_bytes(call);
	case SYS_writev:
		return skip_vector(call, rest);
	case SYS_sendto:
		return skip_bytes(call) && send_waits(arguments[3]);
	case SYS_sendmsg:
		return skip_message(call, rest) && send_waits(arguments[2]);
	case SYS_recvfrom:
		return skip_bytes(call) && receive_waits(fd, arguments[3]);
	case SYS_recvmsg:
		return skip_message(call, rest) && receive_waits(fd, arguments[2]);
	case SYS_sendfile:
		return (arguments[3] -= call->result) > 0;
	default:
		return false;
	}
}

bool transfer_find_rest(struct call *call, struct transfer_rest *rest)
{
	return call->result > 0 && skip_done(call, rest) && call_may_sleep(call);
}
