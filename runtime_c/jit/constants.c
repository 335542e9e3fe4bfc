#include "jit.h"
void copy_constants(void) {
    STORE_RELEASE(journal->constants_version, journal->constants_version + 1);
}
