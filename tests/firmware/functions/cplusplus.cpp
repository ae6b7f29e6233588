namespace dsp
{
template <typename T> struct Filter {
    T sum;
    void add(T value)
    {
        sum = sum + value;
    }
};
static Filter<int> filter;
} // namespace dsp

extern "C" void from_cplusplus()
{
    dsp::filter.add(3);
}
