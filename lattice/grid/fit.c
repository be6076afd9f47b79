/* Which rank counts suit a description's fixed axes and multiples. */
#include "lattice/core/error.h"
#include "lattice/grid/layout.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

bool lat_axis_allows(const lat_grid_desc *desc, int axis, int ranks) {
  return (!desc->ranks[axis] || desc->ranks[axis] == ranks) &&
         (!desc->multiple[axis] ||
          desc->extent[axis] % ((int64_t)ranks * desc->multiple[axis]) == 0);
}

/* The free axes with multiples take the divisors of a product of prime powers. */
typedef struct {
  int64_t size, fixed; /* the ranks asked for, and the product of the fixed axes */
  int prime_count;
  struct {
    int64_t prime;
    int power;
  } primes[LAT_MAX_DIMS * 16];
  int64_t below, above; /* the nearest counts that fit; 0: none */
} neighbours;

static void add_prime(neighbours *n, int64_t prime) {
  int i = 0;
  while (i < n->prime_count && n->primes[i].prime != prime) i++;
  if (i == n->prime_count) n->primes[n->prime_count++].prime = prime;
  n->primes[i].power++;
}

/* A pair of huge primes is passed over, which can only cost a suggestion. */
static void add_factors(neighbours *n, int64_t value) {
  for (int64_t trial = 2; trial <= UINT16_MAX && trial <= value; trial++)
    for (; value % trial == 0; value /= trial) add_prime(n, trial);
  if (value > 1 && value <= INT_MAX) add_prime(n, value);
}

static void try_products(neighbours *n, int first_prime, int64_t count) {
  if (count > INT_MAX || (n->above && count >= n->above)) return;
  if (count > n->size) {
    n->above = count;
    return;
  }
  if (count > n->below) n->below = count;
  for (int i = first_prime; i < n->prime_count; i++) {
    if (!n->primes[i].power) continue;
    n->primes[i].power--;
    try_products(n, i, count * n->primes[i].prime);
    n->primes[i].power++;
  }
}

static void find_neighbours(const lat_grid_desc *desc, neighbours *n) {
  for (int axis = 0; axis < desc->ndims; axis++) {
    if (desc->ranks[axis]) continue;
    if (!desc->multiple[axis]) {
      n->below = n->size - n->size % n->fixed;
      n->above = n->below + n->fixed <= INT_MAX ? n->below + n->fixed : 0;
      return;
    }
    add_factors(n, desc->extent[axis] / desc->multiple[axis]);
  }
  try_products(n, 0, n->fixed);
}

static lat_status refuse(const lat_grid_desc *desc, int size, int64_t fixed, const char *reason) {
  neighbours n = {.size = size, .fixed = fixed};
  find_neighbours(desc, &n);
  if (n.below && n.above)
    return LAT_FAIL(LAT_ERR_ARGUMENT,
                    "no grid of %d ranks fits: %s; %" PRId64 " or %" PRId64 " ranks would", size,
                    reason, n.below, n.above);
  return LAT_FAIL(LAT_ERR_ARGUMENT, "no grid of %d ranks fits: %s; %" PRId64 " ranks would", size,
                  reason, n.below + n.above);
}

lat_status lat_check_fit(const lat_grid_desc *desc, int size) {
  int64_t fixed = 1;
  for (int axis = 0; axis < desc->ndims; axis++) {
    int ranks = desc->ranks[axis] ? desc->ranks[axis] : 1;
    LAT_REQUIRE(lat_axis_allows(desc, axis, ranks),
                "extent[%d] is %" PRId64 ", which does not give %d rank(s) equal multiples of %d",
                axis, desc->extent[axis], ranks, desc->multiple[axis]);
    fixed *= ranks;
    LAT_REQUIRE(fixed <= INT_MAX, "the given ranks multiply to more than any job has");
  }

  int64_t left = size / fixed;
  bool has_free_axis = false;
  for (int axis = 0; axis < desc->ndims; axis++) {
    if (desc->ranks[axis]) continue;
    has_free_axis = true;
    if (!desc->multiple[axis]) left = 1;
    if (left > 1) left /= lat_gcd(left, desc->extent[axis] / desc->multiple[axis]);
  }
  if (size % fixed == 0 && left == 1) return LAT_OK;

  char reason[128];
  if (size % fixed || !has_free_axis)
    snprintf(reason, sizeof reason, "the given ranks multiply to %" PRId64, fixed);
  else
    snprintf(reason, sizeof reason,
             "a factor of %" PRId64 " divides no extent into equal multiples of `multiple`", left);
  return refuse(desc, size, fixed, reason);
}
