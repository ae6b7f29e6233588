/* Preprocessor tools for lists that start with a name and go on with up to twelve arguments. */
#ifndef TRACEWIRE_INTERNAL_EACH_H
#define TRACEWIRE_INTERNAL_EACH_H

#define TW__STRING(x) TW__STRING_(x)
#define TW__STRING_(x) #x
#define TW__JOIN(a, b) TW__JOIN_(a, b)
#define TW__JOIN_(a, b) a##b

#define TW__NAME(...) TW__NAME_(__VA_ARGS__, ~)
#define TW__NAME_(name, ...) name

/* clang-format off */
#define TW__PICK(name, a, b, c, d, e, f, g, h, i, j, k, l, picked, ...) picked

/* `without` if the list is only a name, else `with`. */
#define TW__IF_ARGS(with, without, ...) \
    TW__PICK(__VA_ARGS__, with, with, with, with, with, with, with, with, with, with, with, with, without, ~)

/* F(index, argument) for each argument. */
#define TW__EACH(F, ...) \
    TW__JOIN(TW__EACH_, TW__PICK(__VA_ARGS__, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~))(F, 0, __VA_ARGS__)
#define TW__EACH_0(F, i, name)
#define TW__EACH_1(F, i, name, x) F(i, x)
#define TW__EACH_2(F, i, name, x, ...) F(i, x) TW__EACH_1(F, i + 1, ~, __VA_ARGS__)
#define TW__EACH_3(F, i, name, x, ...) F(i, x) TW__EACH_2(F, i + 1, ~, __VA_ARGS__)
#define TW__EACH_4(F, i, name, x, ...) F(i, x) TW__EACH_3(F, i + 1, ~, __VA_ARGS__)
#define TW__EACH_5(F, i, name, x, ...) F(i, x) TW__EACH_4(F, i + 1, ~, __VA_ARGS__)
#define TW__EACH_6(F, i, name, x, ...) F(i, x) TW__EACH_5(F, i + 1, ~, __VA_ARGS__)
#define TW__EACH_7(F, i, name, x, ...) F(i, x) TW__EACH_6(F, i + 1, ~, __VA_ARGS__)
#define TW__EACH_8(F, i, name, x, ...) F(i, x) TW__EACH_7(F, i + 1, ~, __VA_ARGS__)
#define TW__EACH_9(F, i, name, x, ...) F(i, x) TW__EACH_8(F, i + 1, ~, __VA_ARGS__)
#define TW__EACH_10(F, i, name, x, ...) F(i, x) TW__EACH_9(F, i + 1, ~, __VA_ARGS__)
#define TW__EACH_11(F, i, name, x, ...) F(i, x) TW__EACH_10(F, i + 1, ~, __VA_ARGS__)
#define TW__EACH_12(F, i, name, x, ...) F(i, x) TW__EACH_11(F, i + 1, ~, __VA_ARGS__)
/* clang-format on */

#endif
