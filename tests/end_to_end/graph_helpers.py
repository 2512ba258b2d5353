"""What the tests of graph formats share."""

import io
import tarfile

import numpy as np


def archive(files):
    """A tar of text, bytes and arrays, by name."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, content in files.items():
            if isinstance(content, np.ndarray):
                np.save(saved := io.BytesIO(), content)
                content = saved.getvalue()
            data = content.encode() if isinstance(content, str) else content
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            tar.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


class Uploaded:
    """A model that the server must accept: one file, or several by name."""

    def __init__(self, server, content, query=""):
        self.server = server
        reply = send(server, content, query)
        assert reply.status in (200, 201), reply.body
        self.report = reply.json
        self.path = f"/v1/models/{self.report['id']}"
        self.tensors = {tensor["name"]: tensor for tensor in self.report["tensors"]}
        self.derived = [tensor for tensor in self.report["tensors"] if tensor.get("derived_from")]

    def values(self, tensor):
        index = (self.tensors[tensor] if isinstance(tensor, str) else tensor)["index"]
        return self.server.get(f"{self.path}/tensors/{index}/values?format=npy").array

    def ask(self, **request):
        return self.server.request("POST", f"{self.path}/graph", request)

    def graph(self, **request):
        reply = self.ask(**request)
        assert reply.status == 200, reply.body
        return reply.json

    def nodes(self, **request):
        """Those of the main graph, by name."""
        return {node["name"]: node for node in self.graph(**request)["graphs"][0]["nodes"]}


def send(server, content, query=""):
    body = archive(content) if isinstance(content, dict) else content.encode() if isinstance(content, str) else content
    return server.request("PUT", f"/v1/upload/model{query}", body)


def detail(reply, status=422):
    assert reply.status == status, reply.body[:500]
    return reply.json["detail"]


def reads(node):
    """The names of a node's inputs, without its constants."""
    return [value["name"] for port in node["inputs"] for value in port["values"] if "tensor" not in value]


def members(node):
    return [member["name"] for member in node["details"].get("members", [])]


def layer(name, layer_type, inputs="", children="", **attributes):
    others = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f'<Layer name="{name}" type="{layer_type}"{others} input="{inputs}">{children}</Layer>'


def network(*elements, version="2"):
    return f'<NetworkModel name="net" version="{version}">{"".join(elements)}</NetworkModel>'


def unet():
    """A U-Net of 30 layers and four levels, written as the editor writes models."""
    layers = {}

    def add(name, layer_type, inputs, activation="", **parameters):
        settings = "".join(f' {key}="{value}"' for key, value in sorted(parameters.items()))
        source = f' input="{inputs}"' if inputs else ""
        head = f'\t<Layer name="{name}" type="{layer_type}" edit_pos="0,{len(layers)}"{source}>\n'
        layers[name] = f"{head}\t\t<Parameters{settings} />\n{activation}\t</Layer>\n"
        return name

    def convolve(name, source, features, is_linear=False):
        relu = '\t\t<Activation type="relu">\n\t\t\t<Parameters alpha="0.0" />\n\t\t</Activation>\n'
        shape = {"kernel": "3x3", "padding": "same", "stride": "1x1"}
        return add(
            name, "convolution", source, "" if is_linear else relu, apply_bias="true", features=features, **shape
        )

    skips = [add("input", "input", "", dims="64x64x3")]
    last = convolve("enc_conv0", "input", 32)
    for level, features in enumerate((32, 48, 64, 80), 1):
        last = add(f"pool{level}", "pooling", convolve(f"enc_conv{level}", last, features), operation="max", size="2x2")
        skips.append(last)
    last = convolve("enc_conv5b", convolve("enc_conv5a", last, 96), 96)
    for level, features in ((4, 112), (3, 96), (2, 64), (1, 64)):
        wide = add(f"upsample{level}", "upsample", last, factor="2x2")
        joined = add("concat" if level == 4 else f"conca{level}", "concatenation", f"{wide},{skips[level - 1]}", axis=1)
        last = convolve(f"dec_conv{level}b", convolve(f"dec_conv{level}a", joined, features), features)
    add("output", "output", convolve("dec_conv0", last, 3, is_linear=True), label_path="")
    body = "".join(text for _, text in sorted(layers.items()))
    return f'<?xml version="1.0"?>\n<NetworkModel name="U" version="2" user_version_tag="1">\n{body}</NetworkModel>\n'
