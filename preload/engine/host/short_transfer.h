/* Calls that block until all their bytes have moved, unless a signal cuts them short. */
#pragma once
#include <limits.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "engine/host/call_context.h"

/* What the arguments of the remaining call point at. */
struct transfer_rest {
	struct msghdr message;
	struct iovec pieces[IOV_MAX];
};

/* If the call is such a one and has bytes left, turns it into the call that moves those. */
bool transfer_find_rest(struct call *call, struct transfer_rest *rest);
