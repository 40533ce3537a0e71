#pragma once
#include <stdint.h>

// What the exit hook reports. Go writes these.
extern char trine_procedure[128];
extern int trine_in_main;

void trine_watch(uint64_t job, int rank);
int trine_claim_report(void);
