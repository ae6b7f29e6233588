"""Builds TFLite models with the builders of the `tflite` package, which are generated from the schema."""

import importlib

import flatbuffers
import numpy
import tflite

ELEMENTS = {"ZeroPoint": "int64", "Scale": "float32", "Boundaries": "float32"}


def table(kind, **fields):
    return kind, fields


def add(builder, value, field=""):
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, list) and value and isinstance(value[0], tuple):
        offsets = [add(builder, item) for item in value]
        builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()
    if isinstance(value, list):
        return builder.CreateNumpyVector(numpy.array(value, ELEMENTS.get(field, "int32")))
    if not isinstance(value, tuple):
        return value
    kind, fields = value
    module = importlib.import_module(f"tflite.{kind}")
    values = {name: add(builder, item, name) for name, item in fields.items()}
    getattr(module, f"{kind}Start")(builder)
    for name, item in values.items():
        getattr(module, f"{kind}Add{name}")(builder, item)
    return getattr(module, f"{kind}End")(builder)


def build(**fields):
    builder = flatbuffers.Builder()
    builder.Finish(add(builder, table("Model", Version=3, **fields)), file_identifier=b"TFL3")
    return bytes(builder.Output())


def members(enum):
    return {name: value for name, value in vars(enum).items() if not name.startswith("_")}


def operator_code(number, **fields):
    return table("OperatorCode", DeprecatedBuiltinCode=min(number, 127), BuiltinCode=number, **fields)


def small_model(name="x"):
    """Two inputs that the signature lists in the other order, no bias, and a second subgraph."""
    per_channel = table("QuantizationParameters", Scale=[0.5, 0.25], ZeroPoint=[0, 0], QuantizedDimension=1)
    whole = table("QuantizationParameters", Scale=[0.125], ZeroPoint=[-128])
    int8 = tflite.TensorType.INT8
    tensors = [
        table("Tensor", Name=name, Shape=[1, 3], ShapeSignature=[-1, 3], Type=int8, Quantization=whole),
        table("Tensor", Name="w", Shape=[3, 2], Type=tflite.TensorType.INT4, Quantization=per_channel),
        table("Tensor", Name="y"),
    ]
    operators = [table("Operator", Inputs=[0, 1, -1], Outputs=[2]), table("Operator", OpcodeIndex=1)]
    aliases = [table("TensorMap", Name="a", TensorIndex=1), table("TensorMap", Name="b", TensorIndex=0)]
    return build(
        OperatorCodes=[
            table("OperatorCode", DeprecatedBuiltinCode=9),
            operator_code(32, CustomCode="ethos-u"),
        ],
        Subgraphs=[
            table("SubGraph", Tensors=tensors, Inputs=[0, 1], Outputs=[2], Operators=operators),
            table(
                "SubGraph", Tensors=[table("Tensor", Name="state", Shape=[5], Type=tflite.TensorType.BOOL)]
            ),
        ],
        SignatureDefs=[table("SignatureDef", Inputs=aliases, SignatureKey="serving_default")],
    )
