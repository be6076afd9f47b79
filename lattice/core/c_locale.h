/* Numbers in settings, messages and reports have a decimal point, whatever the program's locale. */
#ifndef LAT_C_LOCALE_H
#define LAT_C_LOCALE_H

#include <locale.h>

/** Runs `statement` in the C locale. Other threads keep theirs. */
#define LAT_IN_C_LOCALE(statement)                                                                 \
  do {                                                                                             \
    locale_t plain_ = newlocale(LC_ALL_MASK, "C", (locale_t)0), former_ = uselocale(plain_);       \
    statement;                                                                                     \
    uselocale(former_);                                                                            \
    if (plain_) freelocale(plain_);                                                                \
  } while (0)

#endif
