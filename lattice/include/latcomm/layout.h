/** @file
 * The choice of a rank grid, as lat_grid_create makes it. Needs no MPI. */
#ifndef LATCOMM_LAYOUT_H
#define LATCOMM_LAYOUT_H

#include <latcomm/grid.h>

/** A choice of ranks. Sites are counted for faces one site deep, with all blocks of the mean
 *  size. */
typedef struct {
  int ranks[LAT_MAX_DIMS];      /**< along each axis */
  int node_block[LAT_MAX_DIMS]; /**< the ranks of a node, with `reorder` and equal nodes; else 0 */
  double face_sites;            /**< on the faces of one rank's block */
  double off_node_sites;        /**< sent between nodes by all ranks; estimated for unequal nodes */
} lat_layout;

/** Local. Chooses the grid for a job of `size` ranks that fill nodes of `ranks_per_node` in turn
 *  (0: one node). Among the grids that suit `ranks` and `multiple` it prefers, in this order: those
 *  that leave no rank without sites; the least surface of all blocks, in which a site between nodes
 *  counts 8 times if all nodes are full; cutting high axes. An extent of 0 counts as the greatest
 *  given. LAT_ERR_ARGUMENT: no grid fits; the message says why, and names nearby sizes that do. */
LAT_API LAT_CHECKED lat_status lat_choose_layout(const lat_grid_desc *desc, int size,
                                                 int ranks_per_node, lat_layout *layout);

#endif
