"""Descriptions of TFLite models, and their ids."""

import importlib
import json
import re
from pathlib import Path

import pytest
import tflite

from converting import MAIN, PacketBoard, args_of, link_firmware
from tflite_models import build, members, operator_code, small_model, table

pytest_plugins = ["convert_fixtures", "showing"]

GOLDEN = Path(__file__).parent.parent / "golden"

# Options of operators that TFLite Micro has no kernel for.
UNREAD = re.compile(
    "Bidirectional|ConcatEmbeddings|LSH|SkipGram|EmbeddingLookup|SparseToDense|Unique|Hashtable"
)


@pytest.fixture
def describe(convert, trace, tmp_path):
    def run(model, *options):
        (tmp_path / "m.tflite").write_bytes(model)
        return args_of(convert(trace, "--tflm-model-paths", "m.tflite", *options), "MODEL")

    return run


def numbers(text):
    return [int(word) for word in text.split()]


def test_the_samples_are_described_as_zephelin_published_them(describe, corpus):
    (wand,) = describe((corpus / "zephelin/models/magic-wand.tflite").read_bytes())
    (sine,) = describe((corpus / "zephelin/models/sine.tflite").read_bytes())
    relu = {"fused_activation_function": {"value": "RELU", "type": "INT8"}}
    strides = {name: {"value": 1, "type": "INT32"} for name in ("stride_w", "stride_h")}
    assert (sine["ops"][0]["parameters"], wand["ops"][0]["parameters"]) == (relu, strides | relu)
    assert [t["size"] for t in sine["tensors"]] == numbers("9 12 72 72 24 264 24 24 24 9")
    assert [op["size"] for op in sine["ops"]] == [1, 1, 0]

    sizes = "1536 32 64 384 2048 16 64 8 14336 256 12288 1344 2688 896 896 64 16 16"
    assert [t.pop("size") for t in wand["tensors"]] == numbers(sizes)
    assert [op.pop("size") for op in wand["ops"]] == [9, 17, 9, 16, 0, 1, 0, 4]
    for op in wand["ops"]:
        del op["parameters"]
    assert [wand] == args_of(json.loads((corpus / "zephelin/tef/tflm_profiler.json").read_text()), "MODEL")


def test_signatures_quantisation_and_omitted_inputs(describe):
    (model,) = describe(small_model())
    assert [(port["name"], port["name_long"]) for port in model["inputs"] + model["outputs"]] == [
        ("b", "x"),
        ("a", "w"),
        ("y", "y"),
    ]
    keys = ("subgraph_idx", "index", "shape", "shape_signature", "dtype", "size", "quantization")
    assert [tuple(tensor[key] for key in keys) for tensor in model["tensors"]] == [
        (0, 0, [1, 3], [-1, 3], "int8", 3 + 8, [0.125, -128]),
        (0, 1, [3, 2], [3, 2], "int4", 3 + 16, [0, 0]),
        (0, 2, [], [], "float32", 4, [0, 0]),
        (1, 0, [5], [5], "bool", 5, [0, 0]),
    ]
    per_channel = {"scales": [0.5, 0.25], "zero_points": [0, 0], "quantized_dimension": 1}
    assert model["tensors"][1]["quantization_parameters"] == per_channel
    dense, custom = model["ops"]
    assert (dense["op_name"], custom["op_name"]) == ("FULLY_CONNECTED", "ethos-u")
    assert (dense["inputs"], dense["inputs_types"]) == ([0, 1, -1], ["int8", "int4"])
    assert dense["inputs_shapes"] == {"0": [1, 3], "1": [3, 2]}


def test_every_builtin_operator_has_the_schemas_name(describe):
    codes = {name: code for name, code in members(tflite.BuiltinOperator).items() if name != "CUSTOM"}
    codes["BUILTIN_900"] = 900
    operators = [table("Operator", OpcodeIndex=index) for index in range(len(codes))]
    model = build(
        OperatorCodes=[operator_code(code) for code in codes.values()],
        Subgraphs=[table("SubGraph", Operators=operators)],
    )
    assert [op["op_name"] for op in describe(model)[0]["ops"]] == list(codes)


def sample_option(module, kind, field, position):
    """A value that is not the default and differs from its neighbours', and how it is to be shown."""

    class Slot:
        def __getattr__(self, method):
            return lambda _slot, _value, default: found.extend(
                [method[len("Prepend") : -len("Slot")], default]
            )

    found = []
    getattr(module, f"{kind}Add{field}")(Slot(), 0)
    slot, default = found
    if slot == "UOffsetTRelative":
        value = [2, 3 + position] if hasattr(module, f"{kind}Start{field}Vector") else field
        return value, value, "INT8"
    if slot == "Bool":
        return not default, not default, "INT8"
    if slot == "Int8":
        enums = {
            "Padding": tflite.Padding,
            "FusedActivationFunction": tflite.ActivationFunctionType,
            "WeightsFormat": tflite.FullyConnectedOptionsWeightsFormat,
            "KernelType": tflite.LSTMKernelType,
            "Mode": tflite.MirrorPadMode,
        }
        name, value = list(members(enums.get(field, tflite.TensorType)).items())[-1]
        return value, name, "INT8"
    value = 0.2 + position if slot == "Float32" else 300 + position
    return value, value, slot.upper()


def test_every_option_is_read_where_the_schemas_builder_puts_it(describe):
    operators, expected = [], []
    for kind, number in members(tflite.BuiltinOptions).items():
        if number == 0 or UNREAD.match(kind):
            continue
        module = importlib.import_module(f"tflite.{kind}")
        fields = [name[len(kind) + 3 :] for name in vars(module) if name.startswith(f"{kind}Add")]
        samples = {field: sample_option(module, kind, field, i) for i, field in enumerate(fields)}
        for given in (samples, {}):
            options = table(kind, **{field: sample[0] for field, sample in given.items()})
            operators.append(table("Operator", BuiltinOptionsType=number, BuiltinOptions=options))
            names = [re.sub("(?<=.)(?=[A-Z])", "_", field).lower() for field in given]
            expected.append(
                {n: {"value": s[1], "type": s[2]} for n, s in zip(names, given.values(), strict=True)}
            )
    model = build(OperatorCodes=[operator_code(0)], Subgraphs=[table("SubGraph", Operators=operators)])
    assert [op["parameters"] for op in describe(model)[0]["ops"]] == expected
    assert sum(map(len, expected)) > 120


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (b"", "is not a TFLite model"),
        (b"const unsigned char model[] = {", "is not a TFLite model"),
        (small_model()[:200], "damaged or cut short"),
        (build(Subgraphs=[table("SubGraph", Inputs=[3])]), "damaged or cut short"),
        (build(), "no subgraph"),
    ],
    ids=["empty", "source", "cut", "index", "bare"],
)
def test_a_bad_model_is_named(tracewire, trace, tmp_path, model, message):
    (tmp_path / "m.tflite").write_bytes(model)
    said = tracewire("info", trace, "--tflm-model-paths", tmp_path / "m.tflite", status=1).stderr
    assert "m.tflite" in said
    assert message in said


def ids_of(models):
    return [model.get("id") for model in models]


def test_each_copy_in_the_firmware_has_the_address_of_its_root(describe, convert, tmp_path):
    model = small_model()
    root = int.from_bytes(model[:4], "little")
    copies = "".join(
        f'extern "C" const unsigned char {name}[] = {{{",".join(map(str, model))}}};' for name in "ab"
    )
    symbols = link_firmware(tmp_path / "fw", "void f() {}" + copies)
    expected = [symbols["b"] + root, symbols["a"] + root]
    assert ids_of(describe(model, "--build-dir", "fw")) == expected

    zephyr = tmp_path / "fw/zephyr"
    (zephyr / "zephyr.elf").unlink()
    (zephyr / "edt.pickle").write_bytes(b"not read")
    assert ids_of(describe(model, "--build-dir", "fw")) == [None]
    assert "no .config, zephyr.dts or ELF gives the address" in convert.said

    nodes = "code: partition@4000 { };\r\n flash0: rom: flash@10000000 {\r\n reg = < 0x10000000 0x8000 >; };"
    (zephyr / "zephyr.dts").write_text(f"/ {{ chosen {{ zephyr,flash = &flash0; }};\r\n {nodes} }};")
    assert ids_of(describe(model, "--build-dir", "fw")) == expected

    (zephyr / "zephyr.dts").unlink()
    (zephyr / ".config").write_text(
        "CONFIG_FLASH_LOAD_OFFSET=0x4000\r\nCONFIG_FLASH_BASE_ADDRESS=0xFFFC000\r\n"
    )
    assert ids_of(describe(model, "--build-dir", "fw")) == expected

    assert ids_of(describe(small_model("other"), "--build-dir", "fw")) == [None]
    assert "does not hold this model" in convert.said


def test_an_image_is_placed_by_its_elf(describe, tmp_path):
    link_firmware(tmp_path / "fw", "void f() {}")
    model = small_model()
    (tmp_path / "fw/zephyr/zephyr.bin").write_bytes(bytes(0x40) + model)
    assert ids_of(describe(model, "--build-dir", "fw")) == [0x10000040 + int.from_bytes(model[:4], "little")]


def test_several_models_take_their_ids_in_order_on_every_command(tracewire, convert, show, tmp_path):
    board = PacketBoard()
    board.pair(1, 2, "zpl_inference", MAIN, 0xB0)
    paths = [tmp_path / "a.tflite", tmp_path / "b.tflite"]
    for path in paths:
        path.write_bytes(small_model(path.stem))
    options = ["--tflm-model-paths", *paths, "--tflm-model-ids", "0XA0", "b0"]
    events = convert(board, *options)
    models = [event["args"] for event in events[:2]]
    assert [(model["tensors"][0]["name"], model["id"]) for model in models] == [("b", 0xB0), ("a", 0xA0)]

    tracewire("convert", tmp_path / "trace", "-o", tmp_path / "run.twt", *options)
    for shown in (show(board, *options), show(tmp_path / "run.twt")):
        assert shown.api("models")["descriptions"] == models

    saved = (tmp_path / "run.twt").read_bytes()
    other = show(tmp_path / "run.twt", "--tflm-model-paths", paths[0], "--tflm-model-ids", "a0")
    assert other.api("models")["descriptions"] == models[1:]
    assert (tmp_path / "run.twt").read_bytes() == saved

    for wrong, message in [(options[:-1], "has 1 for 2"), ([*options[:-1], "zz"], "must be hexadecimal")]:
        assert message in tracewire("stats", tmp_path / "trace", *wrong, status=2).stderr


def test_models_that_cannot_be_used_are_not_passed_over(tracewire, trace, tmp_path):
    models = ["--tflm-model-paths", GOLDEN / "small.tflite"]
    native = [GOLDEN / "wire-v1.bin", "--elf", GOLDEN / "wire-v1.elf"]
    assert "models were not used" in tracewire("info", *native, *models).stderr
    assert "models were not used" not in tracewire("info", trace, *models).stderr
    copy = ["convert", GOLDEN / "version-1.twt", "-o", tmp_path / "copy.twt"]
    assert "no model can be added" in tracewire(*copy, *models, status=2).stderr
    assert "no such folder" in tracewire("info", trace, "--build-dir", tmp_path / "biuld", status=1).stderr


def test_shared_tables_cannot_blow_a_description_up(tracewire, trace, tmp_path):
    tensors = [table("Tensor", Shape=[1] * 5000)]
    operators = [table("Operator", Inputs=[0] * 5000)]
    subgraphs = [table("SubGraph", Tensors=tensors, Operators=operators)]
    (tmp_path / "m.tflite").write_bytes(build(OperatorCodes=[operator_code(0)], Subgraphs=subgraphs))
    said = tracewire("info", trace, "--tflm-model-paths", tmp_path / "m.tflite", status=1).stderr
    assert "more values than the limit" in said
