"""Descriptions of microTVM models."""

import json
import re

import pytest

from converting import MAIN, PacketBoard, args_of

pytest_plugins = ["convert_fixtures"]


def graph(module):
    """An input, a weight, a split with two outputs, and an operator that takes the second."""

    def operator(name, inputs):
        name = f"tvmgen_{module}_fused_{name}"
        return {
            "op": "tvm_op",
            "name": name,
            "attrs": {"func_name": name, "flatten_data": "1"},
            "inputs": inputs,
        }

    return {
        "nodes": [
            {"op": "null", "name": "pixels", "inputs": []},
            {"op": "null", "name": "p0", "inputs": []},
            operator("split", [[0, 0, 0]]),
            operator("nn_conv2d_1", [[2, 1, 0], [1, 0, 0]]),
        ],
        "heads": [[3, 0, 0]],
        "node_row_ptr": [0, 1, 2, 4, 5],
        "attrs": {
            "dltype": ["list_str", ["int8", "bool", "int8", "int8", "float32x4"]],
            "shape": ["list_shape", [[7], [], [3], [4], [2, 5]]],
        },
    }


def save(folder, name, content):
    (folder / name).write_text(json.dumps(content))
    return folder / name


def test_the_sample_is_described_as_zephelin_published_it(convert, corpus):
    folder = corpus / "zephelin"
    events = convert(folder / "live/tvm.ctf", "--tvm-model-paths", folder / "models/magic-wand-graph.json")
    model = events[0]["args"]
    text = (folder / "tef/tvm_profiler.json").read_text().replace("tvmgen_default_", "")
    (published,) = args_of(json.loads(text), "MODEL")
    for op in published["ops"]:  # It has the older form.
        op["op_name"] = re.sub(r"_\d*$", "", op["op_name"])
        op["parameters"] = {
            key: op.pop(key) for key in list(op) if key == "flatten" or key.endswith("layout")
        }
    assert [tensor.pop("size") for tensor in model["tensors"]][:3] == [1536, 384, 32]
    assert model == published | {"id": 0}


def test_a_node_with_two_outputs_shifts_no_shape(convert, trace, tmp_path):
    (model,) = args_of(
        convert(trace, "--tvm-model-paths", save(tmp_path, "g.json", graph("default"))), "MODEL"
    )
    assert model["inputs"] == [{"name": "pixels", "shape": [7], "dtype": "int8"}]
    assert model["outputs"] == [{"name": "fused_nn_conv2d_1", "shape": [2, 5], "dtype": "float32x4"}]
    assert [tensor["size"] for tensor in model["tensors"]] == [7, 1, 3, 160]
    assert model["ops"][1] == {
        "op_name": "fused_nn_conv2d",
        "index": 3,
        "inputs": [2, 1],
        "outputs": [3],
        "inputs_types": ["int8", "bool"],
        "output_types": ["float32x4"],
        "inputs_shapes": {"2": [4], "1": []},
        "output_shapes": {"3": [2, 5]},
        "parameters": {"flatten": True},
    }


def test_a_graph_gets_the_number_of_the_inferences_that_run_it(convert, tmp_path):
    board = PacketBoard()
    board.pair(0, 1, "zpl_inference", MAIN, 0x500)
    for time, module in [(10, "sine_big"), (20, "sine")]:
        board.add(time, "zpl_inference_enter", MAIN, 0)
        board.pair(time + 1, time + 2, "zpl_tvm", MAIN, 2, f"tvmgen_{module}_fused_split")
        board.add(time + 3, "zpl_inference_exit", MAIN, 0)
    paths = [save(tmp_path, f"{module}.json", graph(module)) for module in ("sine", "idle", "sine_big")]
    events = convert(board, "--tvm-model-paths", *paths)
    assert [model.get("id") for model in args_of(events, "MODEL")] == [1, None, 2]
    assert [e["args"]["model_id"] for e in events if e["name"].startswith("INF")][::2] == [0x500, 1, 2]


def relay_metadata():
    def node(kind, **attrs):
        return {"type_key": kind, "attrs": attrs}

    conv = {
        "strides": "10",
        "groups": "10",
        "channels": "0",
        "out_dtype": "",
        "data_layout": "12",
        "new": "11",
    }
    nodes = [
        {"type_key": ""},
        {"type_key": "Map", "keys": ["tvmgen_default_fused_nn_conv2d_1"], "data": [2]},
        node("relay.backend.FunctionInfo", relay_primfuncs="3"),
        {"type_key": "Map", "data": [0, 4]},
        node("relay.Function", body="5"),
        node("relay.Call", args="6", attrs="8"),
        {"type_key": "Array", "data": [7, 5]},
        node("relay.Call", args="0", attrs="9"),
        node("relay.attrs.ClipAttrs", a_min="-0.5", a_max="127"),
        node("relay.attrs.Conv2DAttrs", **conv),
        {"type_key": "Array", "data": [11, 11]},
        node("IntImm", dtype="int32", value="2"),
        {"type_key": "runtime.String", "repr_str": "NHWC"},
    ]
    return {"root": 1, "nodes": nodes}


def test_relay_attributes_become_parameters(convert, trace, tmp_path):
    metadata = ["--tvm-model-metadata-paths", save(tmp_path, "m.json", relay_metadata())]
    events = convert(trace, "--tvm-model-paths", save(tmp_path, "g.json", graph("default")), *metadata)
    assert [op["parameters"] for op in events[0]["args"]["ops"]] == [
        {"flatten": True},
        {
            "strides": [2, 2],
            "groups": 10,
            "data_layout": "NHWC",
            "a_min": -0.5,
            "a_max": 127,
            "flatten": True,
        },
    ]
    assert "belongs to none" not in convert.said
    convert(trace, "--tvm-model-paths", save(tmp_path, "g.json", graph("other")), *metadata)
    assert "m.json: belongs to none" in convert.said


def test_a_graph_saved_by_a_windows_editor_reads_the_same(convert, trace, tmp_path):
    clean = convert(trace, "--tvm-model-paths", save(tmp_path, "g.json", graph("default")))
    (tmp_path / "g.json").write_text(json.dumps(graph("default"), indent=2), "utf-8-sig", newline="\r\n")
    assert convert(trace, "--tvm-model-paths", "g.json") == clean


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"heads": [[9, 0, 0]]}, "a head is not"),
        ({"heads": [[3, 1, 0]]}, "node 3 has no list"),
        ({"attrs": {}}, "node 0 has no list"),
        ({"nodes": [{"op": "tvm_op", "name": "x"}]}, "lacks attrs.func_name"),
        ({"heads": None, "root": 1}, "give it as --tvm-model-metadata-paths"),
    ],
)
def test_a_bad_graph_is_named(tracewire, trace, tmp_path, change, message):
    path = save(tmp_path, "g.json", graph("default") | change)
    said = tracewire("info", trace, "--tvm-model-paths", path, status=1).stderr
    assert "g.json" in said
    assert message in said
