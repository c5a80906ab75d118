/*
 * Java's frames in HotSpot 11 to 25, read from the JVM's own structures: no agent, no call into the
 * JVM, and no lock. The terms are HotSpot's. A blob is one piece of generated code. An nmethod is
 * the blob of a compiled method; any other is a stub. A scope is one method at one bytecode index
 * (bci), and an nmethod has a chain of them wherever it has inlined.
 */
#pragma once
#include "capture/target.h"

struct hotspot;

/* If the module is a JVM, takes over the target's frames of generated code. */
void hotspot_meet(struct target *target, const struct module *module);

void hotspot_free(struct hotspot *jvm);
