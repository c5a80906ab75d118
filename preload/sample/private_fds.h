/* Opening files where the host cannot see the descriptors, close them or run short of them. */
#pragma once

/*
 * Runs job, which must close what it opens, and returns its result: by convention -errno on
 * failure. If the host has threads, job runs in a short-lived thread with a descriptor table of
 * its own. Signals must be blocked.
 */
long with_private_fds(long (*job)(void *), void *argument);
