"""Real answers of every route, held against api/openapi.yaml. tests/openapi compares the routes and parameters."""

import hashlib
import time
from urllib.parse import urlencode

import jsonschema
import numpy as np
import pytest
import yaml
from harness import ROOT, Server, cli, safetensors

DOCUMENT = yaml.safe_load((ROOT / "api" / "openapi.yaml").read_text())
RESOLVER = jsonschema.RefResolver.from_schema(DOCUMENT)
SAMPLE = (ROOT / "samples" / "sample.tflite").read_bytes()
OPERATIONS = {
    operation["operationId"]: (method.upper(), path, operation)
    for path, item in DOCUMENT["paths"].items()
    for method, operation in item.items()
    if method != "parameters"
}

WEIGHT = np.random.default_rng(1).standard_normal((32, 64), np.float32)
BROKEN = np.where(np.arange(WEIGHT.size).reshape(WEIGHT.shape) == 70, np.float32("nan"), WEIGHT)
ODD_TENSORS = {"void": np.full(4, np.inf, np.float32), "huge": np.array([2**62, -(2**62)]), "empty": np.zeros((0, 3))}
MODELS = {
    "sample": SAMPLE,
    "healthy": safetensors({"w": WEIGHT, "turned": 2 * WEIGHT, "resized": WEIGHT[0], "lost": WEIGHT[1]}, {"step": "1"}),
    "broken": safetensors({"w": BROKEN, "turned": 2 * WEIGHT.T, "resized": WEIGHT[0, :9], **ODD_TENSORS}),
}
IDS = {name: hashlib.sha256(content).hexdigest() for name, content in MODELS.items()}
PAIR = {"id": IDS["sample"], "other": IDS["sample"], "pair": 0}


def resolved(node):
    return resolved(RESOLVER.resolve(node["$ref"])[1]) if "$ref" in node else node


def parts_of(schema):
    schema = resolved(schema)
    return [schema, *(inner for part in schema.get("allOf", []) + schema.get("anyOf", []) for inner in parts_of(part))]


def undocumented(value, schemas, place=""):
    """Members that no schema names. The reference allows them, so that clients survive additions."""
    parts = [part for schema in schemas for part in parts_of(schema)]
    if isinstance(value, list):
        for item in value:
            yield from undocumented(item, [part["items"] for part in parts if "items" in part], f"{place}[]")
    elif isinstance(value, dict):
        for name, member in value.items():
            known = [part.get("properties", {}).get(name, part.get("additionalProperties")) for part in parts]
            known = [schema for schema in known if schema is not None]
            if not known and any("properties" in part for part in parts):
                yield f"{place}.{name}"
            yield from undocumented(member, known, f"{place}.{name}")


def validate(value, schema):
    jsonschema.Draft202012Validator(schema, resolver=RESOLVER).validate(value)
    assert not set(undocumented(value, [schema]))


def call(server, operation_id, status=200, body=None, headers=None, **parameters):
    """Sends a request, and checks that the reference describes its answer."""
    method, path, operation = OPERATIONS[operation_id]
    query = urlencode({name: value for name, value in parameters.items() if f"{{{name}}}" not in path})
    reply = server.request(method, path.format(**parameters) + (f"?{query}" if query else ""), body, headers)
    assert reply.status == status, reply.body
    responses = operation["responses"]
    answer = resolved(responses.get(str(status)) or responses["default"])
    assert str(status) in responses or status >= 400
    assert all(name in reply.headers for name in answer.get("headers", {}))
    assert bool(reply.body) == ("content" in answer)
    if reply.body and "*/*" not in answer["content"]:
        media = answer["content"][reply.headers.get_content_type()]
        if "schema" in media:
            validate(reply.json, media["schema"])
    return reply


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("store")) as running:
        for name, content in MODELS.items():
            running.store(content, name)
        yield running


def example_of(operation_id):
    return OPERATIONS[operation_id][2]["requestBody"]["content"]["application/json"]["example"]


def on_each_model(**options):
    return [{"id": model_id, **options} for model_id in IDS.values()]


def on_some_tensors(**options):
    places = [("sample", index) for index in range(15)] + [("broken", 0), ("broken", 3), ("broken", 4)]
    return [{"id": IDS[model], "index": index, **options} for model, index in places]


TEXT = {"Accept": "text/plain"}
FIRST = {"id": IDS["healthy"], "index": 0}
CHANGED = {"id": IDS["healthy"], "other": IDS["broken"]}
CALLS = {
    "uploadFile": [{"filename": "a", "body": SAMPLE}, {"filename": "a", "body": b"<html>", "status": 415}],
    "uploadUnnamed": [{"body": safetensors({"new": WEIGHT}), "status": 201}, {"body": SAMPLE, "headers": TEXT}],
    "createModel": [{"body": {"files": {"a": IDS["sample"]}}}, {"body": MODELS["healthy"][:-9], "status": 422}],
    "listModels": [{}, {"headers": TEXT}],
    "getModel": [*on_each_model(), {"id": "0" * 64, "status": 404}],
    "getReport": on_each_model(distribution="true"),
    "putBlob": [
        {"sha256": IDS["sample"], "body": SAMPLE},
        {"sha256": hashlib.sha256(b"new").hexdigest(), "body": b"new", "status": 201},
    ],
    "hasBlob": [{"sha256": IDS["sample"]}, {"sha256": "0" * 64, "status": 404}],
    "listTensors": [*on_each_model(sort="-std", limit=9), {"id": IDS["sample"], "sort": "taste", "status": 400}],
    "getTensor": [*on_some_tensors(), *on_some_tensors(raw="true"), {**FIRST, "scale": "magnitude", "min": 0.1}],
    "getValues": [*on_some_tensors(limit=80), *({**FIRST, "format": form} for form in ("npy", "csv"))],
    "getChannels": on_some_tensors(),
    "getHeatmap": [FIRST],
    "checkModel": [
        *on_each_model(),
        *({"id": IDS["broken"], "format": form} for form in ("text", "junit", "sarif")),
        {"id": IDS["broken"], "fail": "true", "status": 409},
    ],
    "checkModelWithPolicy": on_each_model(body=example_of("checkModelWithPolicy")),
    "checkUpload": [{"body": MODELS["broken"]}],
    "checkUploadByPut": [{"body": SAMPLE}],
    "checkFile": [{"filename": "a", "body": SAMPLE}],
    "checkFileByPut": [{"filename": "a", "body": MODELS["broken"], "fail": "true", "status": 409}],
    "diffModels": [*on_each_model(other=IDS["sample"]), CHANGED, {**CHANGED, "fail": "true", "status": 409}],
    "diffModelsWithRules": [{**CHANGED, "body": example_of("diffModelsWithRules")}],
    "getPairValues": [PAIR],
    "getPairChannels": [PAIR],
    "getPairHeatmap": [PAIR],
    "quantize": [*on_each_model(body=example_of("quantize")), *on_each_model(body={"schemes": ["xint8"]})],
    "plan": [{"id": IDS["sample"], "body": example_of("plan")}, {"id": IDS["healthy"], "body": {"min_sqnr_db": 20}}],
    "getPacked": [{**FIRST, "scheme": "int8", "format": form} for form in ("safetensors", "tosa")],
    "pack": [{"dtype": "int4", "body": example_of("pack")}],
    "unpack": [{"dtype": "float16", "body": b"\x00\x3c\x00\x7c", "format": form} for form in ("json", "npy", "csv")],
    "getGraph": [*on_each_model(), {"id": IDS["sample"], "format": "dot"}],
    "rewriteGraph": [
        {"id": IDS["sample"], "body": example_of("rewriteGraph")},
        {"id": IDS["sample"], "body": {"fuse": ["CONV_2D{?}", "{"], "tree": True}, "fail": "true", "status": 409},
    ],
    "listOperators": [{"format": name} for name in ("tosa", "tflite", "circle")],
    **{name: [{}] for name in ("getHealth", "getReadiness", "getMetrics", "getOpenApi", "getDocs", "getPage")},
}


@pytest.mark.parametrize("operation_id", CALLS)
def test_answers_are_as_documented(server, operation_id):
    for options in CALLS[operation_id]:
        call(server, operation_id, **options)


def test_a_job_and_a_deletion_are_as_documented(server):
    content = safetensors({"passing": WEIGHT})
    job = call(server, "uploadUnnamed", 202, content, {"Prefer": "respond-async"}).json
    while (reply := server.get(job["url"])).status == 202:
        validate(reply.json, DOCUMENT["components"]["schemas"]["Job"])
        time.sleep(0.01)
    validate(reply.json, DOCUMENT["components"]["schemas"]["Report"])
    call(server, "cancelJob", 204, job=job["id"])
    call(server, "getJob", 404, job=job["id"])
    call(server, "deleteModel", 204, id=reply.json["id"])


def test_every_operation_is_called_here():
    assert set(OPERATIONS) == {*CALLS, "getJob", "cancelJob", "deleteModel"}


def test_the_binary_serves_the_document_with_its_own_version(server):
    assert server.get("/openapi.json").json == DOCUMENT
    assert DOCUMENT["info"]["version"] in cli("--version").stdout.decode()


def test_the_document_is_well_formed():
    def walk(node):
        if isinstance(node, dict):
            # A comma in an unquoted description would make a key without a value.
            assert None not in node.values(), node
            resolved(node)
        for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else []:
            walk(child)

    walk(DOCUMENT)
    for schema in DOCUMENT["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)
    assert len(OPERATIONS) == sum(len(item.keys() - {"parameters"}) for item in DOCUMENT["paths"].values())
    for _, _, operation in OPERATIONS.values():
        media = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
        if "example" in media:
            validate(media["example"], media["schema"])
