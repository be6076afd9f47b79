/* Which fields and regions a dataset may be read into.
 * places-0.2.0.h5 is what the job places/writes wrote when linked with release 0.2.0. */
#include "tests/hdf5/sites.h"

#include <string.h>

#define EVEN .desc.parity = LAT_EVEN
#define ODD .desc.parity = LAT_ODD
#define BOTH .desc.parity = LAT_BOTH_PARITIES
#define X_FACES .desc.staggered[0] = true
#define Y_FACES .desc.staggered[1] = true

typedef enum { CELLS, PLANE, LINE, TRIPLES, FACES, WALL, EVENS, ODDS, ODD_PLANE, SPARSE } dataset;

static const struct {
  const char *name;
  sample from;
} datasets[] = {
    [CELLS] = {"cells", {{4, 6}, BOTH}},
    [PLANE] = {"plane", {{4, 3, 6}, Y_FACES, .region = {.start = {0, 2}, .count = {0, 1}}}},
    [LINE] = {"line", {{12}, BOTH}},
    [TRIPLES] = {"triples", {{4, 6}, .desc.components = 3}},
    [FACES] = {"faces", {{4, 5}, X_FACES}},
    [WALL] = {"wall", {{4, 4, 4}, Y_FACES, .region = {.count = {1}}}},
    [EVENS] = {"evens", {{4, 6}, EVEN}},
    [ODDS] = {"odds", {{3, 3}, .desc.components = 2, ODD}},
    [ODD_PLANE] = {"odd_plane", {{4, 3, 6}, ODD, .region = {.start = {0, 1}, .count = {0, 1}}}},
    [SPARSE] = {"sparse", {{8, 4}, EVEN, .region = {.step = {2, 1}}}},
};
enum { DATASETS = sizeof datasets / sizeof *datasets };

typedef struct {
  dataset which;
  sample into;
  const char *refusal;
} reading;

static const reading readings[] = {
    {CELLS, .into = {{9, 9}, BOTH, .region = {.start = {3, 2}, .count = {4, 6}}}},
    {CELLS, .into = {{9, 6}, BOTH, .region = {.start = {7}, .count = {4}, .step = {-2}}}},
    {PLANE, .into = {{4, 6}, BOTH}},
    {PLANE, .into = {{2, 4, 6}, BOTH, .region = {.start = {1}, .count = {1}}}},
    {FACES, .into = {{7, 7}, X_FACES, .region = {.start = {1, 2}, .count = {5, 5}}}},
    {WALL, .into = {{4, 4}, X_FACES}},
    {EVENS, .into = {{9, 9}, EVEN, .region = {.start = {3, 1}, .count = {4, 6}}}},
    {EVENS, .into = {{9, 9}, ODD, .region = {.start = {3, 2}, .count = {4, 6}}}},
    {EVENS, .into = {{4, 6}, ODD, .region = {.start = {3}, .step = {-1}}}},
    {EVENS, .into = {{12, 6}, EVEN, .region = {.step = {3}}}},
    {EVENS, .into = {{3, 4, 6}, EVEN, .region = {.start = {2}, .count = {1}}}},
    {ODD_PLANE, .into = {{4, 6}, EVEN}},
    {SPARSE, .into = {{16, 4}, EVEN, .region = {.step = {4, 1}}}},

    {EVENS, .into = {{4, 6}, ODD}, "holds the even sites of a region that starts at (0, 0), but"},
    {ODDS, .into = {{3, 3}, .desc.components = 2, EVEN}, "its parity differs"},
    {EVENS, .into = {{9, 9}, EVEN, .region = {.start = {3, 2}, .count = {4, 6}}},
     "one that starts at (3, 2)"},
    {EVENS, .into = {{4, 6}, EVEN, .region = {.start = {3}, .step = {-1}}},
     "one that starts at (3, 0)"},
    {ODD_PLANE, .into = {{4, 6}, ODD}, "its parity differs"},
    {EVENS, .into = {{12}, BOTH}, "the even sites, but the field holds both parities"},
    {LINE, .into = {{4, 6}, ODD}, "both parities, but the field holds the odd sites"},
    {EVENS, .into = {{8, 6}, EVEN, .region = {.step = {2}}}, "its steps (1, 1) meet other sites"},
    {SPARSE, .into = {{4, 4}, EVEN}, "its steps (2, 1) meet other sites"},
    {SPARSE, .into = {{4, 8}, EVEN, .region = {.step = {1, 2}}}, "the region's steps (1, 2)"},
    {EVENS, .into = {{2, 2, 6}, EVEN}, "(2, 2, 6)"},
    {FACES, .into = {{5, 4}, Y_FACES}, "staggered as (1, 0), but the field is staggered as (0, 1)"},
    {FACES, .into = {{5, 5}, BOTH}, "staggered as (1, 0)"},
    {FACES, .into = {{4, 5}, BOTH}, "staggered as (1, 0)"},
    {CELLS, .into = {{3, 6}, X_FACES}, "staggered as (0, 0)"},
    {WALL, .into = {{5, 3}, Y_FACES}, "staggered as (0, 1, 0)"},
    {TRIPLES, .into = {{3, 4, 6}, BOTH}, "components is 3, but the field's is 1"},
    {CELLS, .into = {{6}, .desc.components = 4}, "components is 1, but the field's is 4"},
    {CELLS, .into = {{6, 4}, BOTH}, "its shape is (6, 4)"},
};

/* The site that was written as the same point of its region; false if `site` is none. Axes of
 * length 1 do not count. */
static bool source_of(const sample *from, const sample *into, const lat_field *field,
                      const int64_t site[3], int64_t source[3]) {
  memcpy(source, from->region.start, 3 * sizeof *source);
  for (int axis = 0, paired = 0; axis < 3 && into->extent[axis]; axis++) {
    int64_t step = into->region.step[axis] ? into->region.step[axis] : 1;
    int64_t offset = site[axis] - into->region.start[axis], i = offset / step;
    int64_t count = into->region.count[axis];
    if (offset % step || i < 0 || i >= (count ? count : lat_field_extent(field, axis)))
      return false;
    if (count == 1) continue;
    while (paired < 2 && from->region.count[paired] == 1) paired++;
    source[paired] += i * (from->region.step[paired] ? from->region.step[paired] : 1);
    paired += paired < 2;
  }
  return true;
}

static void try_reading(lat_file *file, const reading *it) {
  const char *name = datasets[it->which].name;
  lat_field *field = sample_create(&it->into, false);
  FAILS(lat_field_read_dataset(field, file, name, &it->into.region),
        it->refusal ? LAT_ERR_IO : LAT_OK, it->refusal ? it->refusal : "");
  int64_t index = 0, site[3], source[3];
  for (double *words; (words = next_stored(field, &index, site));) {
    bool is_read =
        !it->refusal && source_of(&datasets[it->which].from, &it->into, field, site, source);
    for (int word = 0; word < lat_field_describe(field).components; word++)
      CHECK(words[word] == (is_read ? pattern_at(source, word) : 0), "\"%s\" is wrong at %g", name,
            pattern_at(site, word));
  }
  sample_destroy(field);
}

static void try_readings(const char *path, const reading list[], size_t count) {
  lat_grid *grid = ring_grid();
  lat_file *file = NULL;
  OK(lat_file_open(grid, path, LAT_FILE_READ, &file));
  for (size_t i = 0; i < count; i++) try_reading(file, &list[i]);
  OK(lat_file_close(&file));
  OK(lat_grid_destroy(&grid));
}

MPI_TEST_ONCE(places, writes, "") {
  lat_grid *grid = ring_grid();
  lat_file *file = NULL;
  OK(lat_file_open(grid, "places.h5", LAT_FILE_REPLACE, &file));
  for (int i = 0; i < DATASETS; i++) sample_write(&datasets[i].from, file, datasets[i].name);
  OK(lat_file_commit(&file));
  OK(lat_grid_destroy(&grid));
}

MPI_TEST_ONCE(places, reads, "") {
  for (dataset i = 0; i < (dataset)DATASETS; i++)
    try_readings("places.h5", &(reading){i, .into = datasets[i].from}, 1);
  try_readings("places.h5", readings, sizeof readings / sizeof *readings);
}

MPI_TEST_ONCE(places, tells_boxes_of_one_parity_apart, "") {
  static const reading list[] = {
      {EVENS, .into = {{6, 4}, EVEN}, "one parity of (4, 6) sites, but the region has (6, 4)"},
      {EVENS, .into = {{24}, EVEN}, "the region has (24)"}};
  try_readings("places.h5", list, sizeof list / sizeof *list);
}

/* check.py has changed the attributes. */
MPI_TEST_ONCE(places, reads_edited, "") {
  static const reading list[] = {
      {EVENS, .into = {{4, 6}, EVEN}},
      {FACES, .into = {{5, 5}, BOTH}},
      {CELLS, .into = {{4, 6}, BOTH}, "lacks \"latcomm_step\""},
      {LINE, .into = {{12}, BOTH}, "\"latcomm_staggered\" has 2 values, not 1"},
      {PLANE, .into = {{4, 6}, BOTH}, "\"latcomm_start\" has 9 values"},
      {WALL, .into = {{4, 4}, X_FACES}, "does not fit latcomm's attributes"},
      {ODD_PLANE, .into = {{4, 6}, EVEN}, "damaged: \"latcomm_parity\" holds 3"}};
  try_readings("places.h5", list, sizeof list / sizeof *list);
}
