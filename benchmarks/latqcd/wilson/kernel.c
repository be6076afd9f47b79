/* In the chiral basis gamma_mu = [0, A; A^+, 0], with A = -i sigma_mu in space and 1 in time. For a
 * hop with sign s, (1 - s gamma_mu) psi = (h, -s A^+ h) where h = upper - s A lower: only h is
 * sent, and only h is multiplied by the link. */
#include "latqcd/wilson/kernel.h"

/* sum += sign A half. Axis and sign are constants once inlined, which leaves one shuffle. */
INLINE void add_rotated(half_spinor *sum, double sign, int axis, const half_spinor *half) {
  UNROLLED for (int c = 0; c < COLOURS; c++) {
    spin_pair v = half->colour[c], plus = {sign, sign, sign, sign}, *to = &sum->colour[c];
    switch (axis) {
    case 0: *to += plus * (spin_pair){1, -1, 1, -1} * (spin_pair){v[3], v[2], v[1], v[0]}; break;
    case 1: *to += plus * (spin_pair){-1, -1, 1, 1} * (spin_pair){v[2], v[3], v[0], v[1]}; break;
    case 2: *to += plus * (spin_pair){1, -1, -1, 1} * (spin_pair){v[1], v[0], v[3], v[2]}; break;
    default: *to += plus * v;
    }
  }
}

INLINE void project(half_spinor *half, const spinor *psi, int direction) {
  UNROLLED for (int c = 0; c < COLOURS; c++) half->colour[c] = psi->upper.colour[c];
  add_rotated(half, -direction_sign(direction), direction / 2, &psi->lower);
}

INLINE void add_reconstructed(spinor *sum, const half_spinor *half, int direction) {
  int axis = direction / 2, dagger_sign = axis == TIME ? 1 : -1;
  UNROLLED for (int c = 0; c < COLOURS; c++) sum->upper.colour[c] += half->colour[c];
  add_rotated(&sum->lower, -direction_sign(direction) * dagger_sign, axis, half);
}

INLINE void multiply(half_spinor *product, const su3 *link, const half_spinor *half) {
  UNROLLED for (int j = 0; j < COLOURS; j++) {
    spin_pair v = half->colour[j];
    spin_pair i_times_v = (spin_pair){-1, 1, -1, 1} * (spin_pair){v[1], v[0], v[3], v[2]};
    UNROLLED for (int i = 0; i < COLOURS; i++) {
      spin_pair real_part = creal(link->at[i][j]) * v;
      product->colour[i] = j ? product->colour[i] + real_part : real_part;
      product->colour[i] += cimag(link->at[i][j]) * i_times_v;
    }
  }
}

FUSED_VECTORS static void project_sites(half_spinor *out, const spinor *in, const int32_t *sites,
                                        int64_t count, int direction) {
  UNROLLED for (int constant = 0; constant < DIRECTIONS; constant++) {
    if (constant != direction) continue;
    for (int64_t i = 0; i < count; i++) {
      half_spinor half;
      project(&half, &in[sites[i]], constant);
      UNROLLED for (int c = 0; c < COLOURS; c++) out[i].colour[c] = half.colour[c];
    }
  }
}

void kernel_project(half_spinor *out, const spinor *in, const int32_t *sites, int64_t count,
                    int direction) {
  project_sites(out, in, sites, count, direction);
}

FUSED_VECTORS static void hop_sites(spinor *out, const spinor *in, const half_spinor *const *ghosts,
                                    const hop_site *sites, int64_t count) {
  for (const hop_site *site = sites; site < sites + count; site++) {
    spinor sum = {0};
    UNROLLED for (int direction = 0; direction < DIRECTIONS; direction++) {
      int32_t from = site->from[direction];
      half_spinor half, carried;
      if (from >= 0) {
        project(&half, &in[from], direction);
      } else {
        const half_spinor *ghost = &ghosts[direction][~from];
        UNROLLED for (int c = 0; c < COLOURS; c++) half.colour[c] = ghost->colour[c];
      }
      multiply(&carried, &site->link[direction], &half);
      add_reconstructed(&sum, &carried, direction);
    }
    spinor *result = &out[site->to];
    UNROLLED for (int c = 0; c < COLOURS; c++) {
      result->upper.colour[c] = sum.upper.colour[c];
      result->lower.colour[c] = sum.lower.colour[c];
    }
  }
}

void kernel_hop(spinor *out, const spinor *in, const half_spinor *const ghosts[DIRECTIONS],
                const hop_site *sites, int64_t count) {
  hop_sites(out, in, ghosts, sites, count);
}
