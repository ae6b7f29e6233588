#include "features.h"

namespace
{

enum Gear {
    Low = 1,
    High
};

template <typename T> struct Filter {
    T apply(T value)
    {
        TW_ZONE("Filter::apply", value);
        TW_COUNTER("filtered", value);
        return value;
    }
};

} // namespace

inline void greet(const char *who)
{
    TW_LOG_INFO("hello, %s: %d %d %.1f %p", who, High, true, 0.5f, static_cast<void *>(nullptr));
}

void from_cplusplus(void)
{
    Filter<short>().apply(-3);
    Filter<double>().apply(0.25);
    greet("C++");
    auto lambda = [](unsigned long long n) { TW_LOG_INFO(R"(raw \n %llu)", n); };
    lambda(1ull << 63);
    shared_inline();
}
