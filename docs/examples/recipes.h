/* What the recipes share: fields whose sites hold their global indices, and checks of them. */
#ifndef RECIPES_H
#define RECIPES_H

#include <latcomm.h>
#include <stdio.h>

/* Of a field of doubles; `x` counts from the first owned site. */
static inline double *site_at(const lat_field *field, const int64_t x[4], int component) {
  int64_t along_0 = lat_field_describe(field).parity ? (x[0] - (x[0] & 1)) / 2 : x[0];
  int64_t at = along_0 * lat_field_stride(field, 0);
  for (int axis = 1; axis < 4; axis++) at += x[axis] * lat_field_stride(field, axis);
  return (double *)lat_field_origin(field) + at + component * lat_field_component_stride(field);
}

/* Names the site, wrapped on every axis. Never 0, which a ghost holds until it is filled. */
static inline double label(const lat_field *field, const int64_t x[4], int component) {
  const lat_domain *domain = lat_field_domain(field);
  int64_t name = component + 1;
  for (int axis = 0; axis < 4; axis++) {
    int64_t extent = lat_field_extent(field, axis);
    name = name * extent + (lat_domain_start(domain, axis) + x[axis] + extent) % extent;
  }
  return (double)name;
}

static inline bool is_odd(const lat_field *field, const int64_t x[4]) {
  int64_t sum = 0;
  for (int axis = 0; axis < 4; axis++)
    sum += lat_domain_start(lat_field_domain(field), axis) + x[axis];
  return sum & 1;
}

/* Steps through the owned sites from all zeros; false after the last. */
static inline bool next_site(const lat_field *field, int64_t x[4]) {
  for (int axis = 0; axis < 4; x[axis++] = 0)
    if (++x[axis] < lat_field_count(field, axis)) return true;
  return false;
}

static inline lat_field *labelled_field(lat_domain *domain, lat_field_desc desc) {
  lat_field *field;
  LAT_CHECK(lat_field_create(domain, &desc, &field));
  int64_t x[4] = {0};
  do {
    if (desc.parity && is_odd(field, x) != (desc.parity == LAT_ODD)) continue;
    for (int c = 0; c < lat_field_describe(field).components; c++)
      *site_at(field, x, c) = label(field, x, c);
  } while (next_site(field, x));
  return field;
}

static inline void exchange_once(lat_field *field, lat_shape shape, const lat_part *part) {
  lat_halo *halo;
  LAT_CHECK(lat_halo_create(&(lat_halo_desc){&field, 1, shape, .parts = part}, &halo));
  LAT_CHECK(lat_halo_exchange(halo));
  LAT_CHECK(lat_halo_destroy(&halo));
}

static inline void expect(const lat_field *field, const int64_t x[4], int component, double value) {
  if (*site_at(field, x, component) == value) return;
  fprintf(stderr, "a site holds %g, not %g\n", *site_at(field, x, component), value);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

#endif
