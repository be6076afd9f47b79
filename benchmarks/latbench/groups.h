/* The groups of the survey. Each function runs the rows that are wanted. */
#ifndef LATBENCH_GROUPS_H
#define LATBENCH_GROUPS_H

#include "core/bench.h"

void random_halo_rows(bench *run);
void random_malloc_halo_rows(bench *run);
void random_split_halo_rows(bench *run);
void random_wrapped_halo_rows(bench *run);
void face_rows(bench *run);
void face_piece_rows(bench *run);
void overlap_rows(bench *run);
void overlap_piece_rows(bench *run);
void fresh_rows(bench *run);
void fresh_piece_rows(bench *run);
void thread_rows(bench *run);
void feature_rows(bench *run);
void transfer_rows(bench *run);
void transpose_rows(bench *run);
void several_array_rows(bench *run);
void edge_rows(bench *run);
void region_rows(bench *run);
void kernel_rows(bench *run);
void file_rows(bench *run);
void setup_rows(bench *run);
void device_rows(bench *run);

void link_rows(bench *run);
void exchange_rows(bench *run);
void shared_exchange_rows(bench *run);
void channel_rows(bench *run);
void collective_rows(bench *run);
void latency_rows(bench *run);
void other_sum_rows(bench *run);
void operator_rows(bench *run);
void user_reduction_rows(bench *run);
void scan_rows(bench *run);
void gather_rows(bench *run);
void exact_rows(bench *run);
void typed_message_rows(bench *run);
void request_rows(bench *run);
void phase_rows(bench *run);
void window_rows(bench *run);

#endif
