/* Included before every source of a program that must show a race. */
#include <stdatomic.h>

#if defined(WITHOUT_acquire)
#define memory_order_acquire memory_order_relaxed
#elif defined(WITHOUT_release)
#define memory_order_release memory_order_relaxed
#elif defined(WITHOUT_acq_rel)
#define memory_order_acq_rel memory_order_acquire
#endif
