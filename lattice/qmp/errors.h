/* How calls fail. What ends the job in QMP on MPI ends it here, since a program that ignores the
 * status would go on with wrong data. */
#ifndef LAT_QMP_ERRORS_H
#define LAT_QMP_ERRORS_H

#include <latcomm/base.h>
#include <qmp.h>

/** Prints the reason, and ends the job. */
__attribute__((noreturn, format(printf, 1, 2))) void lat_qmp_stop(const char *format, ...);

#define LAT_QMP_REQUIRE(condition, ...) ((condition) ? (void)0 : lat_qmp_stop(__VA_ARGS__))
#define LAT_QMP_CHECK(call) LAT_QMP_REQUIRE((call) == LAT_OK, "%s", lat_last_error())

/** Prints the reason, and returns the status. */
__attribute__((format(printf, 2, 3))) QMP_status_t lat_qmp_refuse(QMP_status_t status,
                                                                  const char *format, ...);

/** Keeps the status for QMP_get_error_number(NULL), and returns NULL. */
void *lat_qmp_fail(QMP_status_t status);
QMP_status_t lat_qmp_last_failure(void);

/** Zeroed; ends the job if there is no memory. */
void *lat_qmp_calloc(size_t count, size_t size);

/** Once MPI runs: from then on, printed lines name this process. */
void lat_qmp_learn_identity(void);

#endif
