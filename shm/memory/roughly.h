/* Marks a number that was picked by hand, for speed alone, and that must matter little on any
 * processor. To see that it does, build with -DLAT_ROUGH_PERCENT=50 and 200, and run the survey. */
#ifndef LAT_SHM_ROUGHLY_H
#define LAT_SHM_ROUGHLY_H

#ifndef LAT_ROUGH_PERCENT
#define LAT_ROUGH_PERCENT 100
#endif

#define LAT_ROUGHLY(number) ((number)*LAT_ROUGH_PERCENT / 100)

#endif
