/** @file
 * The version of these headers. The build reads it from here. */
#ifndef LATCOMM_VERSION_H
#define LATCOMM_VERSION_H

#define LAT_VERSION_MAJOR 0
#define LAT_VERSION_MINOR 3
#define LAT_VERSION_PATCH 0

/** For comparisons: `#if LAT_VERSION >= LAT_VERSION_OF(0, 1, 0)`. */
#define LAT_VERSION_OF(major, minor, patch) (1000000 * (major) + 1000 * (minor) + (patch))

/** The version as one number, to compare with LAT_VERSION_OF. */
#define LAT_VERSION LAT_VERSION_OF(LAT_VERSION_MAJOR, LAT_VERSION_MINOR, LAT_VERSION_PATCH)

#endif
