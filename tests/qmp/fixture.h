/* What the tests of QMP share. */
#ifndef TEST_QMP_FIXTURE_H
#define TEST_QMP_FIXTURE_H

#include "tests/support/harness.h"

#include <qmp.h>
#include <setjmp.h>

#define SUCCEEDS(call) CHECK((call) == QMP_SUCCESS, "%s failed", #call)

/** Starts QMP with the options in `line`, and gives the arguments that are left. */
const char *start_with(const char *line);

/** Makes the default communicator a new one, which takes the running route. */
void use_new_comm(void);

/** The same, with the topology of a ring. */
void use_new_ring(void);

int next_node(void);
int previous_node(void);

/** Declares a message and frees its msgmem, which the handle must outlive. */
QMP_msghandle_t send_to(QMP_msgmem_t msgmem, int node);
QMP_msghandle_t receive_from(QMP_msgmem_t msgmem, int node);

/** Starts the two, waits for them, and frees them. */
void run_once(QMP_msghandle_t first, QMP_msghandle_t second);

/* Between these two, stderr is kept, and MPI_Abort jumps to `aborted`. */
extern jmp_buf aborted;
extern int abort_code;
void begin_capture(void);
const char *end_capture(const char *expected_words); /* gives all that was printed */

/** The call prints the words, and ends the job. */
#define STOPS(call, words)                                                                         \
  do {                                                                                             \
    begin_capture();                                                                               \
    if (!setjmp(aborted)) (void)(call);                                                            \
    end_capture(words);                                                                            \
    CHECK(abort_code, "%s did not end the job", #call);                                            \
  } while (0)

/** The call prints the words, and returns `result`. */
#define REFUSES(call, result, words)                                                               \
  do {                                                                                             \
    begin_capture();                                                                               \
    if (!setjmp(aborted)) CHECK((call) == (result), "%s is not %s", #call, #result);               \
    end_capture(words);                                                                            \
    CHECK(!abort_code, "%s ended the job", #call);                                                 \
  } while (0)

#endif
