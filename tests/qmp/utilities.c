#include "tests/qmp/fixture.h"

#include <string.h>
#include <unistd.h>

MPI_TEST_ONCE(qmp, prints_whole_lines_under_the_nodes_name, "2") {
  start_with("");
  char host[MPI_MAX_PROCESSOR_NAME], expected[MPI_MAX_PROCESSOR_NAME + 64];
  MPI_Get_processor_name(host, &(int){0});
  snprintf(expected, sizeof expected, "QMP m%d,n2@%s: 12 a\n", world_rank, host);
  REFUSES(QMP_fprintf(stderr, "%d %s", 12, "a"), 4, expected);
  REFUSES(QMP_error("%d", 5), 1, " error: 5\n");
  FILE *real_stdout = stdout;
  REFUSES((stdout = stderr, QMP_printf("%d", 6)), 1, ": 6\n");
  REFUSES((stdout = stderr, QMP_info("%d", 7)), 1, " info: 7\n");
  stdout = real_stdout;
  STOPS(QMP_abort_string(3, "100%s"), "error: 100%s\n");
  cr_assert_eq(abort_code, 3);
  STOPS(QMP_abort(4), "abort: 4");
  cr_assert_eq(abort_code, 4);
}

Test(qmp, each_status_has_words_of_its_own) {
  cr_assert(QMP_ERROR == 0x1001 && QMP_MAX_STATUS == QMP_ERROR + 25);
  for (QMP_status_t one = QMP_ERROR; one < QMP_MAX_STATUS; one++)
    for (QMP_status_t other = one + 1; other <= QMP_MAX_STATUS; other++)
      CHECK(strcmp(QMP_error_string(one), QMP_error_string(other)), "%x and %x", one, other);
}

Test(qmp, keeps_levels_and_time_and_gives_its_version) {
  cr_assert(QMP_verbose(2) == 0 && QMP_profcontrol(3) == 0);
  cr_assert(QMP_verbose(0) == 2 && QMP_profcontrol(0) == 3);
  cr_assert(QMP_version_int() == 2005003 &&
            strstr(QMP_version_str(), "2.5.3+latcomm-") == QMP_version_str());
  double before = QMP_time();
  usleep(1);
  cr_assert_gt(QMP_time(), before);
}
