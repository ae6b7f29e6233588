/* A C++ library that is loaded, records, and is unloaded. */
#include <shared_mutex>
#include <tracewire/linux.h>
#include <tracewire/marks.h>

namespace
{

template <class Number> Number twice(Number number)
{
    TW_ZONE("twice", number);
    return number + number;
}

void throw_from_zone()
{
    TW_ZONE("throws");
    throw 1;
}

} // namespace

extern "C" void plugin_work()
{
    TW_ZONE("plugin");
    tracewire::lockable<std::shared_timed_mutex> table{"table"};
    table.lock();
    table.unlock();
    std::shared_lock<decltype(table)> reading{table};
    TW_FLOW_STEP("picture", &table);
    try {
        throw_from_zone();
    } catch (int) {
        [] { TW_LOG_INFO("plugin %d %.1f", twice(2), twice(1.25)); }();
    }
}
