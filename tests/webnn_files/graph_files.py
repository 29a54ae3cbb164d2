"""Writes small graph and weights files by hand."""

import json
import struct

import numpy as np
import weftnn

X = np.arange(-2, 4, dtype=np.float32).reshape(2, 3)


def graph_text(nodes, consts="", inputs="x: f32[2, 3];", outputs="y;"):
    """The inputs are on line 2, the constants on line 3 and the nodes on line 4, each from column 10."""
    blocks = {"inputs": inputs, "consts": consts, "nodes": nodes, "outputs": outputs}
    return "\n".join(['webnn_graph "test" v2 {', *(f"{name:6} {{ {body} }}" for name, body in blocks.items()), "}\n"])


def load(source):
    return weftnn.load(source.encode() if isinstance(source, str) else source, threads=1)


def run(source, **feeds):
    return load(source).run(feeds or {"x": X})["y"]


def write_safetensors(path, tensors, metadata=None):
    """`tensors` maps names to a dtype, as safetensors spells it, and an array that has the shape and the bytes."""
    header, data = {"__metadata__": metadata or {}}, b""
    for name, (dtype, array) in tensors.items():
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": [len(data), len(data) + array.nbytes]}
        data += array.tobytes()
    encoded = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(encoded)) + encoded + data)


def read_safetensors(path):
    """The metadata, and each tensor's dtype, shape and bytes. Checks that they fill the file without gaps."""
    contents = path.read_bytes()
    start = 8 + struct.unpack_from("<Q", contents)[0]
    header = json.loads(contents[8:start])
    metadata, tensors, end = header.pop("__metadata__", {}), {}, 0
    for name, entry in sorted(header.items(), key=lambda item: item[1]["data_offsets"]):
        assert entry["data_offsets"][0] == end
        first, end = entry["data_offsets"]
        tensors[name] = (entry["dtype"], entry["shape"], contents[start + first : start + end])
    assert start + end == len(contents)
    return metadata, tensors


def write_blob(path, manifest_path, tensors, header=b""):
    entries, data = {}, header
    for name, array in tensors.items():
        entries[name] = {"byteOffset": len(data), "byteLength": array.nbytes, "layout": None}
        data += array.tobytes()
    path.write_bytes(data)
    manifest_path.write_text(json.dumps({"format": "wg-weights-manifest", "version": 1, "tensors": entries}))
