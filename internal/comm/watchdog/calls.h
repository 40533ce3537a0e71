#pragma once
#include <stdint.h>

// A block starts a transfer and waits for it, and a wait is for one that was started earlier.
enum { TRINE_POLLS, TRINE_STARTS, TRINE_WAITS_BEGUN, TRINE_WAITS_ENDED, TRINE_BLOCKS_BEGUN, TRINE_BLOCKS_ENDED, TRINE_COUNTS };

uint64_t trine_calls_count(int which);
void trine_calls_ignore_thread(void);
void trine_calls_match_first(void);
