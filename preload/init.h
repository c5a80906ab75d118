#pragma once

/* Starts the recorder, unless that has been tried. Only the first thread gets here first. */
void init_once(void);
