#include "shm/memory/allocator.h"
#include "shm/memory/align.h"
#include "shm/memory/pages.h"
#include "tests/support/harness.h"

#include <string.h>
#include <sys/mman.h>

enum { PAGES = 4096, BLOCKS = 300, KEPT_PAGES = 40 };

static char *base;
static size_t page;
static bool was_backed[PAGES], is_retired[PAGES];

/* Gives the number of pages that are backed but in no block. */
static size_t look_at_pages(lat_block *const blocks[]) {
  unsigned char backed[PAGES];
  bool is_used[PAGES] = {0};
  CHECK(mincore(base, PAGES * page, backed) == 0, "mincore");
  for (int i = 0; i < BLOCKS; i++)
    for (char *at = blocks[i] ? lat_align_down(blocks[i]->start, page) : NULL;
         at && at < blocks[i]->end; at += page)
      is_used[(size_t)(at - base) / page] = true;
  size_t idle = 0;
  for (int i = 0; i < PAGES; i++) {
    is_retired[i] |= was_backed[i] && !(backed[i] & 1);
    was_backed[i] = backed[i] & 1;
    CHECK(!is_retired[i] || !is_used[i], "page %d was given back, and is in use again", i);
    idle += was_backed[i] && !is_used[i];
  }
  return idle;
}

Test(allocator, keeps_few_idle_pages_and_never_backs_an_address_twice) {
  page = lat_page_size();
  base = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  cr_assert_neq(base, MAP_FAILED);
  madvise(base, PAGES * page, MADV_NOHUGEPAGE);
  lat_allocator allocator;
  lat_range range;
  lat_allocator_init(&allocator);
  cr_assert(lat_allocator_add(&allocator, &range, base, PAGES * page));
  lat_block *blocks[BLOCKS] = {0};
  uint64_t state = 1;
  for (int step = 0; step < 4000; step++) {
    uint64_t i = random_below(&state, BLOCKS);
    if (blocks[i]) {
      CHECK(has_pattern(blocks[i]->start, (size_t)(blocks[i]->end - blocks[i]->start), i),
            "step %d: a block was disturbed", step);
      CHECK(lat_range_find(&range, blocks[i]->start) == blocks[i], "step %d: not found", step);
      lat_allocator_give(&allocator, blocks[i], KEPT_PAGES * page);
      blocks[i] = NULL;
    } else if (step % 1000 < 700) {
      size_t bytes = random_below(&state, page / 16 << random_below(&state, 8));
      blocks[i] = lat_allocator_take(&allocator, bytes);
      CHECK(blocks[i] && blocks[i]->start + bytes <= blocks[i]->end, "step %d: no room", step);
      fill_pattern(blocks[i]->start, (size_t)(blocks[i]->end - blocks[i]->start), i);
    }
    CHECK(look_at_pages(blocks) <= KEPT_PAGES, "step %d: too many idle pages", step);
  }
  cr_assert(range.has_retired && memchr(is_retired, true, PAGES));
  lat_allocator_remove(&allocator, &range);
  cr_assert_eq(allocator.used_bytes + allocator.idle_bytes, 0);
}
