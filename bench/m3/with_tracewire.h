#include <inttypes.h>
#include <tracewire/tracewire.h>

#define ZONE_BEGIN(number) TW_ZONE_BEGIN("zone " #number)
#define ZONE_END() TW_ZONE_END()
#define LOG2(a, b) TW_LOG_INFO("%" PRIu32 " and %" PRIu32, a, b)
