#include "decode/ctf/compiler.h"

#include <string.h>

#include "base/varint.h"
#include "model/value.h"

#define MOST_PER_OP (1 + TW_VARINT_MAX + 8) /* text is copied by the word */

struct field {
    uint32_t op;
    const struct tw_tsdl_type *type;
};

static const char *const scope_names[TW_SCOPE_COUNT] = {
    "trace.packet.header.",  "stream.packet.context.", "stream.event.header.",
    "stream.event.context.", "event.context.",         "event.fields.",
};

static const struct {
    const char *name;
    enum tw_ctf_scope scope;
    enum tw_ctf_register reg;
} roles[] = {
    {"magic", TW_SCOPE_PACKET_HEADER, TW_REG_MAGIC},
    {"stream_id", TW_SCOPE_PACKET_HEADER, TW_REG_STREAM_ID},
    {"stream_instance_id", TW_SCOPE_PACKET_HEADER, TW_REG_INSTANCE},
    {"packet_size", TW_SCOPE_PACKET_CONTEXT, TW_REG_PACKET_SIZE},
    {"content_size", TW_SCOPE_PACKET_CONTEXT, TW_REG_CONTENT_SIZE},
    {"timestamp_begin", TW_SCOPE_PACKET_CONTEXT, TW_REG_BEGIN},
    {"timestamp_end", TW_SCOPE_PACKET_CONTEXT, TW_REG_END},
    {"events_discarded", TW_SCOPE_PACKET_CONTEXT, TW_REG_DISCARDED},
    {"packet_seq_num", TW_SCOPE_PACKET_CONTEXT, TW_REG_SEQUENCE},
    {"stream_packet_count", TW_SCOPE_PACKET_CONTEXT, TW_REG_SEQUENCE},
    {"compression_scheme", TW_SCOPE_PACKET_CONTEXT, TW_REG_COMPRESSION},
    {"encryption_scheme", TW_SCOPE_PACKET_CONTEXT, TW_REG_ENCRYPTION},
    {"cpu_id", TW_SCOPE_PACKET_CONTEXT, TW_REG_CPU},
    {"id", TW_SCOPE_EVENT_HEADER, TW_REG_EVENT_ID},
    {"timestamp", TW_SCOPE_EVENT_HEADER, TW_REG_TIME},
};

static struct tw_ctf_op *op_at(const struct tw_ctf_compiler *compiler, uint32_t index)
{
    return &g_array_index(compiler->ops, struct tw_ctf_op, index);
}

static uint32_t emit(struct tw_ctf_compiler *compiler, struct tw_ctf_op op)
{
    compiler->written += op.code == TW_OP_LITERAL ? op.number : MOST_PER_OP;
    g_array_append_val(compiler->ops, op);
    return compiler->ops->len - 1;
}

static void emit_literal(struct tw_ctf_compiler *compiler, struct tw_value value)
{
    GByteArray *bytes = g_byte_array_new();
    tw_value_append(bytes, value);
    struct tw_ctf_op op = {.code = TW_OP_LITERAL, .number = bytes->len};
    op.data = tw__tsdl_own(compiler->schema, g_byte_array_free(bytes, FALSE));
    emit(compiler, op);
}

/* Make the operation at `index` jump to the next one that is emitted. */
static void land(struct tw_ctf_compiler *compiler, uint32_t index)
{
    op_at(compiler, index)->jump = compiler->ops->len - 1 - index;
}

/* ---- Lengths and tags ---- */

static char *plain_path(const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, ".", -1);
    GString *plain = g_string_new(NULL);
    for (size_t i = 0; parts[i] != NULL; i++) {
        g_string_append_printf(plain, "%s.", tw__tsdl_plain(parts[i]));
    }
    return g_string_free(plain, FALSE);
}

static const struct field *find_in(struct tw_ctf_compiler *compiler, int scope, const char *path)
{
    const struct field *field = g_hash_table_lookup(compiler->fields[scope], path);
    compiler->needs_packet_registers |= field != NULL && scope <= TW_SCOPE_PACKET_CONTEXT;
    compiler->needs_header_registers |= field != NULL && scope <= TW_SCOPE_EVENT_HEADER;
    return field;
}

/* A relative path is tried in each struct around the reference, and then in the earlier scopes. */
static const struct field *find(struct tw_ctf_compiler *compiler, const char *written)
{
    g_autofree char *path = plain_path(written);
    for (int scope = 0; scope <= (int)compiler->scope; scope++) {
        if (g_str_has_prefix(path, scope_names[scope])) {
            return find_in(compiler, scope, path + strlen(scope_names[scope]));
        }
    }
    const struct field *field = NULL;
    for (int size = (int)compiler->path->len; field == NULL && size >= 0; size--) {
        if (size == 0 || compiler->path->str[size - 1] == '.') {
            g_autofree char *whole = g_strdup_printf("%.*s%s", size, compiler->path->str, path);
            field = find_in(compiler, compiler->scope, whole);
        }
    }
    for (int scope = (int)compiler->scope - 1; field == NULL && scope >= 0; scope--) {
        field = find_in(compiler, scope, path);
    }
    return field;
}

static uint32_t register_of(struct tw_ctf_compiler *compiler, const struct field *field)
{
    struct tw_ctf_op *op = op_at(compiler, field->op);
    if (op->reg == TW_REG_NONE) {
        op->reg = compiler->register_count++;
    }
    return op->reg;
}

/* ---- Types ---- */

static bool compile_type(struct tw_ctf_compiler *compiler, const struct tw_tsdl_type *type,
                         const struct tw_tsdl_member *member);

static enum tw_ctf_register role_of(const struct tw_ctf_compiler *compiler, const struct tw_tsdl_type *type,
                                    const char *name)
{
    bool outermost = compiler->path->len == strlen(name) + 1;
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
        if (roles[i].scope == compiler->scope && strcmp(roles[i].name, name) == 0 &&
            (outermost || compiler->scope == TW_SCOPE_EVENT_HEADER)) {
            return roles[i].reg;
        }
    }
    if (compiler->scope == TW_SCOPE_PACKET_CONTEXT && outermost && type->clock != NULL) {
        enum tw_ctf_register reg = g_str_has_suffix(name, "_begin") ? TW_REG_BEGIN
                                   : g_str_has_suffix(name, "_end") ? TW_REG_END
                                                                    : TW_REG_NONE;
        return compiler->roles->bits[reg] == 0 ? reg : TW_REG_NONE;
    }
    bool is_time = compiler->scope == TW_SCOPE_EVENT_HEADER
                       ? type->clock != NULL
                       : compiler->scope == TW_SCOPE_PAYLOAD && compiler->payload_has_time && outermost &&
                             strcmp(name, "timestamp") == 0;
    return is_time ? TW_REG_TIME : TW_REG_NONE;
}

static void compile_number(struct tw_ctf_compiler *compiler, const struct tw_tsdl_type *type,
                           const struct tw_tsdl_member *member)
{
    enum tw_tsdl_order order = type->order != TW_TSDL_NATIVE ? type->order : compiler->schema->order;
    struct tw_ctf_op op = {
        .code = TW_OP_NUMBER,
        .bits = (uint8_t)type->bits,
        .big_endian = order == TW_TSDL_BIG,
        .align_mask = type->align - 1,
        .number = tw__ctf_mask(type->bits),
    };
    if (type->kind == TW_TSDL_FLOAT) {
        op.type = type->bits == 32 ? TW_VALUE_FLOAT : TW_VALUE_DOUBLE;
        emit(compiler, op);
        return;
    }
    op.type = type->is_signed ? TW_VALUE_INT : type->is_hex ? TW_VALUE_POINTER : TW_VALUE_UINT;
    if (type == member->type) { /* and not an array's element */
        op.reg = role_of(compiler, type, tw__tsdl_plain(member->name));
        struct field field = {compiler->ops->len, type};
        g_hash_table_insert(compiler->fields[compiler->scope], g_strdup(compiler->path->str),
                            g_memdup2(&field, sizeof field));
    }
    bool is_extended = op.reg == TW_REG_EVENT_ID && compiler->roles->bits[op.reg] != 0;
    compiler->roles->bits[op.reg] = op.bits;
    op.reg = is_extended ? TW_REG_EXTENDED_ID : op.reg;
    if (type->clock != NULL && compiler->scope > TW_SCOPE_EVENT_HEADER && op.reg != TW_REG_TIME &&
        !compiler->header_has_whole_time) {
        tw__tsdl_warn(
            compiler->schema, member->place,
            "`%s` is mapped to a clock, but is not in the event header, so it moves no event's time",
            member->name);
    }
    if ((op.reg == TW_REG_TIME || op.reg == TW_REG_BEGIN) && type->clock != NULL) {
        compiler->roles->clock = type->clock;
    }
    if (!op.big_endian && !type->is_signed && type->align >= 8) {
        if (compiler->scope <= TW_SCOPE_EVENT_HEADER) {
            op.code = op.reg == TW_REG_TIME ? TW_OP_TIME : TW_OP_QUIET;
        } else if (op.reg == TW_REG_NONE) {
            op.code = op.bits <= 32 ? TW_OP_WORD : TW_OP_UNSIGNED;
        }
    }
    emit(compiler, op);
}

static bool compile_member(struct tw_ctf_compiler *compiler, const struct tw_tsdl_member *member)
{
    size_t outer = compiler->path->len;
    g_string_append_printf(compiler->path, "%s.", tw__tsdl_plain(member->name));
    bool ok = compile_type(compiler, member->type, member);
    g_string_truncate(compiler->path, outer);
    return ok;
}

static bool compile_struct(struct tw_ctf_compiler *compiler, const struct tw_tsdl_type *type, bool as_map)
{
    if (type->member_count == 0 || type->members[0].type->align < type->align) {
        emit(compiler, (struct tw_ctf_op){.code = TW_OP_ALIGN, .align_mask = type->align - 1});
    }
    if (as_map) {
        emit_literal(compiler, (struct tw_value){.type = TW_VALUE_MAP, .u = type->member_count});
    }
    for (uint32_t i = 0; i < type->member_count; i++) {
        const char *name = tw__tsdl_plain(type->members[i].name);
        if (as_map) {
            emit_literal(compiler,
                         (struct tw_value){.type = TW_VALUE_STRING, .data = name, .size = strlen(name)});
        }
        if (!compile_member(compiler, &type->members[i])) {
            return false;
        }
    }
    return true;
}

static bool compile_array(struct tw_ctf_compiler *compiler, const struct tw_tsdl_type *type,
                          const struct tw_tsdl_member *member)
{
    const struct tw_tsdl_type *element = type->element;
    struct tw_ctf_op op = {.code = TW_OP_ARRAY, .align_mask = type->align - 1, .number = type->length};
    if (type->path != NULL) {
        const struct field *length = find(compiler, type->path);
        const uint64_t *constant = g_str_has_prefix(type->path, "env.")
                                       ? g_hash_table_lookup(compiler->schema->environment, type->path + 4)
                                       : NULL;
        if (length != NULL) {
            op.reg = register_of(compiler, length);
        } else if (constant != NULL) {
            op.number = *constant;
        } else {
            return tw__tsdl_fail(compiler->err, member->place,
                                 "the length of `%s` is `%s`, but no integer of that name comes before it",
                                 member->name, type->path);
        }
    }
    if (element->kind == TW_TSDL_INTEGER && element->is_encoded && element->bits == 8 &&
        element->align == 8) {
        op.code = TW_OP_TEXT;
        emit(compiler, op);
        return true;
    }
    uint32_t head = emit(compiler, op);
    if (!compile_type(compiler, element, member)) {
        return false;
    }
    emit(compiler, (struct tw_ctf_op){.code = TW_OP_REPEAT, .jump = compiler->ops->len - head});
    land(compiler, head);
    return true;
}

static const struct tw_tsdl_member *option_named(const struct tw_tsdl_type *variant, const char *label)
{
    const struct tw_tsdl_member *near = NULL;
    for (uint32_t i = 0; i < variant->member_count; i++) {
        const struct tw_tsdl_member *option = &variant->members[i];
        if (strcmp(option->name, label) == 0) {
            return option;
        }
        near = strcmp(tw__tsdl_plain(option->name), label) == 0 ? option : near;
    }
    return near;
}

static bool compile_variant(struct tw_ctf_compiler *compiler, const struct tw_tsdl_type *type,
                            const struct tw_tsdl_member *member)
{
    const struct field *found = type->path != NULL ? find(compiler, type->path) : NULL;
    if (found == NULL || found->type->label_count == 0) {
        return tw__tsdl_fail(compiler->err, member->place,
                             "the tag of variant `%s` must name an enum that comes before it", member->name);
    }
    const struct tw_tsdl_type *tag = found->type;
    if ((uint64_t)tag->label_count * type->member_count > 16 * TW_CTF_MAX_OPS) {
        return tw__tsdl_fail(compiler->err, member->place, "variant `%s` has too many options", member->name);
    }
    uint32_t reg = register_of(compiler, found);
    g_autoptr(GArray) exits = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < tag->label_count; i++) {
        const struct tw_ctf_label *label = &tag->labels[i];
        const struct tw_tsdl_member *option = option_named(type, label->name);
        if (option == NULL) {
            continue;
        }
        uint32_t test =
            emit(compiler,
                 (struct tw_ctf_op){
                     .code = TW_OP_CASE, .reg = reg, .number = label->low, .span = label->high - label->low});
        if (!compile_member(compiler, option)) {
            return false;
        }
        uint32_t exit = emit(compiler, (struct tw_ctf_op){.code = TW_OP_JUMP});
        g_array_append_val(exits, exit);
        land(compiler, test);
    }
    emit(compiler, (struct tw_ctf_op){.code = TW_OP_REJECT});
    for (guint i = 0; i < exits->len; i++) {
        land(compiler, g_array_index(exits, uint32_t, i));
    }
    return true;
}

static bool compile_type(struct tw_ctf_compiler *compiler, const struct tw_tsdl_type *type,
                         const struct tw_tsdl_member *member)
{
    if (compiler->ops->len > TW_CTF_MAX_OPS || compiler->written > TW_CTF_MAX_VALUES) {
        return tw__tsdl_fail(compiler->err, member->place,
                             "with its types written out, the metadata has more fields than the limit");
    }
    switch (type->kind) {
    case TW_TSDL_STRUCT:
        return compile_struct(compiler, type, compiler->scope > TW_SCOPE_EVENT_HEADER || !type->member_count);
    case TW_TSDL_ARRAY:
        return compile_array(compiler, type, member);
    case TW_TSDL_VARIANT:
        return compile_variant(compiler, type, member);
    case TW_TSDL_STRING:
        emit(compiler, (struct tw_ctf_op){.code = TW_OP_STRING, .align_mask = 7});
        return true;
    default:
        compile_number(compiler, type, member);
        return true;
    }
}

bool tw__ctf_compile(struct tw_ctf_compiler *compiler, enum tw_ctf_scope scope,
                     const struct tw_tsdl_type *type, uint32_t *program, struct tw_ctf_roles *found)
{
    g_hash_table_remove_all(compiler->fields[scope]);
    *program = type != NULL ? compiler->ops->len : 0;
    if (scope == TW_SCOPE_STREAM_CONTEXT) {
        compiler->header_has_whole_time = found->bits[TW_REG_TIME] == 64;
    }
    if (type == NULL) {
        return true;
    }
    compiler->scope = scope;
    compiler->roles = found;
    compiler->written = 0;
    bool ok = compile_struct(compiler, type, false);
    emit(compiler, (struct tw_ctf_op){.code = TW_OP_END});
    compiler->slack = MAX(compiler->slack, compiler->written);
    return ok;
}

void tw__ctf_compiler_init(struct tw_ctf_compiler *compiler, struct tw_tsdl *schema, struct tw_error *err)
{
    *compiler = (struct tw_ctf_compiler){
        .schema = schema,
        .err = err,
        .ops = g_array_new(FALSE, FALSE, sizeof(struct tw_ctf_op)),
        .register_count = TW_REG_ROLES,
        .path = g_string_new(NULL),
    };
    for (size_t i = 0; i < TW_SCOPE_COUNT; i++) {
        compiler->fields[i] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    }
    emit(compiler, (struct tw_ctf_op){.code = TW_OP_END});
}

void tw__ctf_compiler_clear(struct tw_ctf_compiler *compiler)
{
    g_array_unref(compiler->ops);
    g_string_free(compiler->path, TRUE);
    for (size_t i = 0; i < TW_SCOPE_COUNT; i++) {
        g_hash_table_unref(compiler->fields[i]);
    }
}
