openapi: 3.1.0
info:
  title: Weighbridge
  version: 0.1.0
  description: |-
    Upload a model, then ask about it by its id. Statistics and previews are of real values: dequantized where the
    tensor has a scale, and dense where it is stored sparse. Nothing is sampled.

    Non-finite numbers are the strings `"NaN"`, `"Infinity"` and `"-Infinity"`, and integers beyond 2^53 are decimal
    strings. Failures are RFC 9457 problem documents. `Accept: text/plain` gives the command line's table in place of
    JSON. With `Prefer: respond-async`, an upload or a question about a model answers 202 with a job to poll. Every
    `GET` also answers `HEAD`, and an unknown parameter is refused.

    A server that has a token wants `Authorization: Bearer TOKEN`. This page asks for it when that happens.
servers: [{url: .}]
security: [{}, {token: []}]
tags:
  - name: Models
  - name: Tensors
  - name: Checks
  - name: Diff
  - name: Quantization
  - name: Graphs
  - name: Server

paths:
  /v1/upload/{filename}:
    put: &upload
      operationId: uploadFile
      tags: [Models]
      summary: Store a file or an archive, and get its report
      description: "`curl -T model.onnx HOST/v1/upload/` appends the file's name. The format is told from the content."
      parameters: &uploadParameters
        - &name {$ref: "#/components/parameters/name"}
        - &model {$ref: "#/components/parameters/model"}
        - &include {$ref: "#/components/parameters/include"}
        - &inline {$ref: "#/components/parameters/inline"}
        - &upgrade {$ref: "#/components/parameters/upgrade"}
        - &match {$ref: "#/components/parameters/match"}
        - &sort {$ref: "#/components/parameters/sort"}
        - &offset {$ref: "#/components/parameters/offset"}
        - &limit {$ref: "#/components/parameters/limit"}
        - &distribution {$ref: "#/components/parameters/distribution"}
        - &prefer {$ref: "#/components/parameters/prefer"}
      requestBody: &fileBody
        content: {application/octet-stream: {}}
      responses: &uploadResponses
        "200": {$ref: "#/components/responses/Report", description: It was stored already. The report is as for 201.}
        "201":
          description: It is stored durably.
          headers:
            Location: {description: The model's path., schema: {type: string}}
          content: &reportContent
            application/json: {schema: {$ref: "#/components/schemas/Report"}}
            text/plain: {}
        "202": &accepted {$ref: "#/components/responses/Accepted"}
        default: &problem {$ref: "#/components/responses/Problem"}
    parameters: [&filename {$ref: "#/components/parameters/filename"}]
  /v1/upload:
    put:
      <<: *upload
      operationId: uploadUnnamed
      summary: The same, with the name in the query
      description: For clients that do not append a file's name. Without `name` the model is called `model`.
  /v1/models:
    post:
      operationId: createModel
      tags: [Models]
      summary: Store a model of one or many files
      description: >-
        The body is one file, a form with a part for each file, or a list of blobs that were sent before. File names
        may be relative paths. A form's plain fields, and the other members of a list of blobs, are parameters.
      parameters: *uploadParameters
      requestBody:
        content:
          application/octet-stream: {}
          multipart/form-data:
            schema: &form
              type: object
              additionalProperties: {type: string, contentMediaType: application/octet-stream}
          application/json:
            schema:
              type: object
              required: [files]
              properties:
                name: {type: string}
                files:
                  type: object
                  description: The SHA-256 of each file, by its name.
                  additionalProperties: {type: string}
      responses: *uploadResponses
    get:
      operationId: listModels
      tags: [Models]
      summary: List the models
      responses:
        "200":
          description: Those served in place, then the stored ones.
          content:
            application/json:
              schema:
                type: object
                required: [models]
                properties:
                  models: {type: array, items: {$ref: "#/components/schemas/ListedModel"}}
            text/plain: {}
        default: *problem
  /v1/models/{id}:
    parameters: [&id {$ref: "#/components/parameters/id"}]
    get:
      operationId: getModel
      tags: [Models]
      summary: The report without its tensors
      parameters: [*prefer]
      responses:
        "200":
          description: What the model is, and its totals.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Summary"}}
            text/plain: {}
        "202": *accepted
        default: *problem
    delete:
      operationId: deleteModel
      tags: [Models]
      summary: Delete a stored model
      description: A file that is served in place is never deleted.
      responses:
        "204": {description: It is gone.}
        default: *problem
  /v1/models/{id}/report:
    parameters: [*id]
    get:
      operationId: getReport
      tags: [Models]
      summary: The report, as an upload gives it
      parameters: &listingParameters [*match, *sort, *offset, *limit, *distribution, *prefer]
      responses:
        "200": {$ref: "#/components/responses/Report"}
        "202": *accepted
        default: *problem
  /v1/blobs/{sha256}:
    parameters:
      - {name: sha256, in: path, required: true, description: "Of the content, as 64 hex digits.", schema: {type: string}}
    put:
      operationId: putBlob
      tags: [Models]
      summary: Send one shard of a large model
      description: The content must have the given hash. Afterwards, `POST /v1/models` names the shards.
      requestBody: *fileBody
      responses:
        "200":
          description: The server had it already.
          content: &blobContent
            application/json:
              schema:
                type: object
                required: [sha256, bytes]
                properties:
                  sha256: {type: string}
                  bytes: {type: integer}
        "201": {description: It is stored., content: *blobContent}
        default: *problem
    head:
      operationId: hasBlob
      tags: [Models]
      summary: Ask whether the server has a shard
      responses:
        "200": {description: It has.}
        "404": {description: It has not.}
        default: *problem

  /v1/models/{id}/tensors:
    parameters: [*id]
    get:
      operationId: listTensors
      tags: [Tensors]
      summary: Find, sort and page the tensors
      parameters: *listingParameters
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [total, tensors]
                properties:
                  total: {type: integer, description: How many match.}
                  tensors: {type: array, items: {$ref: "#/components/schemas/Tensor"}}
            text/plain: {}
        "202": *accepted
        default: *problem
  /v1/models/{id}/tensors/{index}:
    parameters: &tensorPath [*id, {$ref: "#/components/parameters/index"}]
    get:
      operationId: getTensor
      tags: [Tensors]
      summary: One tensor, with its exact histogram and quantiles
      parameters:
        - {name: bins, in: query, description: How many bins., schema: {type: integer, minimum: 1, default: 256}}
        - {name: min, in: query, description: The histogram's lower edge., schema: {type: number}}
        - {name: max, in: query, description: The histogram's upper edge., schema: {type: number}}
        - name: scale
          in: query
          description: "`magnitude` bins |x| on a logarithmic scale."
          schema: {type: string, enum: [linear, magnitude], default: linear}
        - {name: quantiles, in: query, description: "Up to 128, such as `0.1,0.5,0.9`.", schema: {type: string}}
        - &raw {$ref: "#/components/parameters/raw"}
        - *prefer
      responses:
        "200":
          description: The tensor. `raw` changes its `distribution`, and not its `stats`.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Tensor"}}
            text/plain: {}
        "202": *accepted
        default: *problem
  /v1/models/{id}/tensors/{index}/values:
    parameters: *tensorPath
    get:
      operationId: getValues
      tags: [Tensors]
      summary: Preview or export values
      description: >-
        Only what is returned is decoded. `offset` and `limit` count values in row-major order, after `slice`. JSON
        carries at most 4,194,304 values, and the first 65,536 when none are chosen; `npy` and `csv` stream any number.
      parameters:
        - &slice {$ref: "#/components/parameters/slice"}
        - *offset
        - *limit
        - &valuesFormat {$ref: "#/components/parameters/valuesFormat"}
        - *raw
        - *prefer
      responses: &valuesResponses
        "200": {$ref: "#/components/responses/Values"}
        "202": *accepted
        default: *problem
  /v1/models/{id}/tensors/{index}/channels:
    parameters: *tensorPath
    get:
      operationId: getChannels
      tags: [Tensors]
      summary: Statistics for each index of one axis
      parameters: [&axis {$ref: "#/components/parameters/axis"}, *slice, *raw, *prefer]
      responses: &channelsResponses
        "200":
          description: Each list has an item for each channel, of which there may be 1,048,576.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Channels"}}
            text/plain: {}
        "202": *accepted
        default: *problem
  /v1/models/{id}/tensors/{index}/heatmap.png:
    parameters: *tensorPath
    get:
      operationId: getHeatmap
      tags: [Tensors]
      summary: A picture in which every value counts
      description: >-
        The tensor is sliced, folded to a matrix, and narrowed to `rows` and `columns`. Blue is negative, red positive,
        black NaN and yellow infinite. A picture has at most 2^24 pixels.
      parameters:
        - &width {$ref: "#/components/parameters/width"}
        - &height {$ref: "#/components/parameters/height"}
        - *slice
        - &fold {$ref: "#/components/parameters/fold"}
        - &rows {$ref: "#/components/parameters/rows"}
        - &columns {$ref: "#/components/parameters/columns"}
        - &reduce {$ref: "#/components/parameters/reduce"}
        - &range {$ref: "#/components/parameters/range"}
        - *raw
        - *prefer
      responses: &heatmapResponses
        "200": {$ref: "#/components/responses/Heatmap"}
        "202": *accepted
        default: *problem

  /v1/models/{id}/check:
    parameters: [*id]
    get:
      operationId: checkModel
      tags: [Checks]
      summary: Look for damage, and give a verdict
      parameters:
        - &failOn {$ref: "#/components/parameters/failOn"}
        - &ignore {$ref: "#/components/parameters/ignore"}
        - &notes {$ref: "#/components/parameters/notes"}
        - &verdictFormat {$ref: "#/components/parameters/verdictFormat"}
        - &fail {$ref: "#/components/parameters/fail"}
        - *prefer
      responses: &checkResponses
        "200": {$ref: "#/components/responses/Check"}
        "202": *accepted
        "409": {$ref: "#/components/responses/Check", description: "It failed, and `fail` is set. The body is as for 200."}
        default: *problem
    post:
      operationId: checkModelWithPolicy
      tags: [Checks]
      summary: The same, under a policy
      parameters: [*notes, *verdictFormat, *fail, *prefer]
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Policy"}
            example: {fail_on: warning, limits: {fits_float16: true}}
      responses: *checkResponses
  /v1/check:
    post: &checkUpload
      operationId: checkUpload
      tags: [Checks]
      summary: Check an upload, and store nothing
      description: The body is as for `POST /v1/models`. A form's part named `policy` holds a policy as JSON.
      parameters: [*name, *model, *include, *inline, *upgrade, *failOn, *ignore, *notes, *verdictFormat, *fail, *prefer]
      requestBody:
        content:
          application/octet-stream: {}
          multipart/form-data: {schema: *form}
      responses: *checkResponses
    put: {<<: *checkUpload, operationId: checkUploadByPut, summary: "The same, for curl -T"}
  /v1/check/{filename}:
    parameters: [*filename]
    post: {<<: *checkUpload, operationId: checkFile, summary: "The same, with the name in the path"}
    put: {<<: *checkUpload, operationId: checkFileByPut, summary: "The same, for curl -T with the name in the path"}

  /v1/models/{id}/diff/{other}:
    parameters: [*id, &other {$ref: "#/components/parameters/other"}]
    get:
      operationId: diffModels
      tags: [Diff]
      summary: Compare two models by value, across formats
      parameters:
        - &rules {$ref: "#/components/parameters/rules"}
        - *ignore
        - {name: min_sqnr, in: query, schema: {$ref: "#/components/schemas/DiffOptions/properties/min_sqnr"}}
        - {name: unpaired, in: query, schema: {$ref: "#/components/schemas/DiffOptions/properties/unpaired"}}
        - &textRows {name: limit, in: query, description: Rows in each list of the text form., schema: {type: integer, default: 20}}
        - *verdictFormat
        - *fail
        - *prefer
      responses: &diffResponses
        "200": {$ref: "#/components/responses/Diff"}
        "202": *accepted
        "409": {$ref: "#/components/responses/Diff", description: "It failed, and `fail` is set. The body is as for 200."}
        default: *problem
    post:
      operationId: diffModelsWithRules
      tags: [Diff]
      summary: The same, with rules and thresholds in the body
      parameters: [*textRows, *verdictFormat, *fail, *prefer]
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/DiffOptions"}
            example: {min_sqnr: 30, unpaired: allow}
      responses: *diffResponses
  /v1/models/{id}/diff/{other}/pairs/{pair}/values:
    parameters: &pairPath [*id, *other, {$ref: "#/components/parameters/pair"}]
    get:
      operationId: getPairValues
      tags: [Diff]
      summary: The difference of one pair, value by value
      parameters: [&side {$ref: "#/components/parameters/side"}, *rules, *ignore, *slice, *offset, *limit, *valuesFormat, *prefer]
      responses: *valuesResponses
  /v1/models/{id}/diff/{other}/pairs/{pair}/channels:
    parameters: *pairPath
    get:
      operationId: getPairChannels
      tags: [Diff]
      summary: The error of one pair in each channel
      parameters: [*rules, *ignore, *axis, *slice, *prefer]
      responses:
        "200":
          description: Each list has an item for each channel, which is null where no difference is finite.
          content:
            application/json: {schema: {$ref: "#/components/schemas/ChannelErrors"}}
            text/plain: {}
        "202": *accepted
        default: *problem
  /v1/models/{id}/diff/{other}/pairs/{pair}/heatmap.png:
    parameters: *pairPath
    get:
      operationId: getPairHeatmap
      tags: [Diff]
      summary: A picture of the difference of one pair
      parameters: [*side, *rules, *ignore, *width, *height, *slice, *fold, *rows, *columns, *reduce, *range, *prefer]
      responses: *heatmapResponses

  /v1/models/{id}/quantize:
    parameters: [*id]
    post:
      operationId: quantize
      tags: [Quantization]
      summary: Measure what quantization schemes would cost
      description: Each scheme is tried on every value of every weight.
      parameters: [*prefer]
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/SurveyOptions"}
            example: {schemes: ["int8:axis=0", "int4:group=32"]}
      responses:
        "200":
          description: The size and the error under each scheme.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Survey"}}
            text/plain: {}
        "202": *accepted
        default: *problem
  /v1/models/{id}/plan:
    parameters: [*id]
    post:
      operationId: plan
      tags: [Quantization]
      summary: Choose a scheme for each weight, for a size or an error
      description: Give exactly one budget. One that is out of reach is a 400 that names the reach.
      parameters: [*prefer]
      requestBody:
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/SurveyOptions"}]
              properties:
                max_bytes: {type: number, description: The most bytes that the weights may take.}
                bits_per_value: {type: number, description: "The most bits a value, on average."}
                min_sqnr_db: {type: number, description: The least SQNR.}
                objective:
                  type: string
                  enum: [model, tensors]
                  default: model
                  description: The SQNR of all weights together, or each tensor's own.
            example: {bits_per_value: 6}
      responses:
        "200":
          description: The plan.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Plan"}}
            text/plain: {}
        "202": *accepted
        default: *problem
  /v1/models/{id}/tensors/{index}/packed:
    parameters: *tensorPath
    get:
      operationId: getPacked
      tags: [Quantization]
      summary: Quantize a tensor, and get its codes, scales and zero points
      parameters:
        - {name: scheme, in: query, required: true, example: "int4:group=32", schema: {$ref: "#/components/schemas/Scheme"}}
        - name: format
          in: query
          description: A safetensors file, or TOSA constants.
          schema: {type: string, enum: [safetensors, tosa], default: safetensors}
        - &tosaVersion {$ref: "#/components/parameters/tosaVersion"}
        - *prefer
      responses: &bytesResponses
        "200": {description: The bytes., content: {application/octet-stream: {}}}
        "202": *accepted
        default: *problem
  /v1/pack:
    post:
      operationId: pack
      tags: [Quantization]
      summary: Turn a JSON array or a .npy file into packed bytes
      description: Low bits are filled first, little-endian, and only the last byte is padded.
      parameters:
        - &dtype {name: dtype, in: query, required: true, example: int4, description: The stored type., schema: {type: string}}
        - &scale {name: scale, in: query, description: "A value is `scale * (code - zero_point)`.", schema: {type: number}}
        - &zeroPoint {name: zero_point, in: query, description: The code that stands for 0., schema: {type: integer}}
        - &fixPoint {name: fix_point, in: query, description: "In place of a scale of `2^-fix_point`.", schema: {type: integer}}
        - &oppositeSign
          name: opposite_sign
          in: query
          description: Take the bytes as the unsigned type for a signed one, or the reverse.
          schema: {type: boolean}
        - {name: shape, in: query, description: "Such as `2,3`. A single value is repeated to fill it.", schema: {type: string}}
        - {name: round, in: query, description: Where ties go., schema: {type: string, enum: [py3, dpu, std]}}
        - {name: saturate, in: query, description: Clamp what an integer type cannot hold., schema: {type: boolean}}
        - {name: format, in: query, description: Bare bytes or a TOSA constant., schema: {type: string, enum: [bytes, tosa]}}
        - &constantName {name: name, in: query, description: Of the TOSA constant., schema: {type: string, default: constant}}
        - *tosaVersion
        - *prefer
      requestBody:
        content:
          application/json: {schema: {type: array}, example: [1, -2, 3, -4]}
          application/octet-stream: {}
      responses: *bytesResponses
  /v1/unpack:
    post:
      operationId: unpack
      tags: [Quantization]
      summary: Read the values in packed bytes
      parameters:
        - *dtype
        - *scale
        - *zeroPoint
        - *fixPoint
        - *oppositeSign
        - {name: count, in: query, description: How many values to read; by default all., schema: {type: integer}}
        - {name: shape, in: query, description: "Such as `2,3`, in place of `count`.", schema: {type: string}}
        - {name: format, in: query, description: The answer's form., schema: {type: string, enum: [json, npy, csv, tosa]}}
        - *constantName
        - *tosaVersion
        - *prefer
      requestBody: *fileBody
      responses: *valuesResponses

  /v1/models/{id}/graph:
    parameters: [*id]
    get:
      operationId: getGraph
      tags: [Graphs]
      summary: The operators, with their ports, attributes and weights
      description: A format without a graph answers with none, and a `note`. A graph that is broken is a 422.
      parameters:
        - {name: fuse, in: query, description: The text of a file of fusing rules., schema: {type: string}}
        - {name: cut, in: query, schema: {$ref: "#/components/schemas/GraphOptions/properties/cut"}}
        - {name: custom, in: query, schema: {$ref: "#/components/schemas/GraphOptions/properties/custom"}}
        - {name: dtype, in: query, schema: {$ref: "#/components/schemas/GraphOptions/properties/dtype"}}
        - {name: layout, in: query, schema: {$ref: "#/components/schemas/GraphOptions/properties/layout"}}
        - {name: tree, in: query, schema: {$ref: "#/components/schemas/GraphOptions/properties/tree"}}
        - &graphFormat
          name: format
          in: query
          description: "`dot` is for Graphviz, and `xml` writes an NvNeural model back."
          schema: {type: string, enum: [json, dot, xml], default: json}
        - *fail
        - *prefer
      responses: &graphResponses
        "200": {$ref: "#/components/responses/Graphs"}
        "202": *accepted
        "409": {$ref: "#/components/responses/Graphs", description: "A rule has a syntax error, and `fail` is set."}
        default: *problem
    post:
      operationId: rewriteGraph
      tags: [Graphs]
      summary: The same, cut and fused
      parameters: [*graphFormat, *fail, *prefer]
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/GraphOptions"}
            example: {fuse: ["Relu{Conv}"]}
      responses: *graphResponses
  /v1/operators/{format}:
    parameters:
      - {name: format, in: path, required: true, example: tosa, schema: {type: string, enum: [tosa, tflite, circle]}}
    get:
      operationId: listOperators
      tags: [Graphs]
      summary: A format's operator catalogue
      parameters:
        - {name: version, in: query, description: "Of the format. For TOSA, `1.0` (the default) or `0.80`.", schema: {type: string}}
        - {name: name, in: query, description: "Only this operator, in any letter case.", schema: {type: string}}
      responses:
        "200":
          description: The operators, with their ports, attributes and types.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Catalogue"}}
            text/plain: {}
        default: *problem

  /v1/jobs/{job}:
    parameters:
      - {name: job, in: path, required: true, description: The `id` of a 202., schema: {type: string}}
    get:
      operationId: getJob
      tags: [Server]
      summary: A job's progress, and then its result
      description: A result is kept for up to an hour.
      responses:
        "202": *accepted
        default:
          description: What the request would have answered, with its status. 404 once the job is gone.
          content: {"*/*": {}}
    delete:
      operationId: cancelJob
      tags: [Server]
      summary: Cancel a job, or drop its result
      responses:
        "204": {description: It is gone.}
        default: *problem
  /healthz:
    get:
      operationId: getHealth
      tags: [Server]
      summary: Whether the process answers
      security: []
      responses: &statusResponses
        "200":
          description: It does.
          content:
            application/json:
              schema:
                type: object
                required: [status, version]
                properties:
                  status: {type: string, enum: [ok, ready]}
                  version: {type: string}
        default: *problem
  /readyz:
    get:
      operationId: getReadiness
      tags: [Server]
      summary: Whether it has its data folder
      security: []
      responses: *statusResponses
  /metrics:
    get:
      operationId: getMetrics
      tags: [Server]
      summary: Metrics for Prometheus
      responses:
        "200": {description: The text exposition format., content: {text/plain: {}}}
        default: *problem
  /openapi.json:
    get:
      operationId: getOpenApi
      tags: [Server]
      summary: This reference, for programs
      security: []
      responses:
        "200": {description: OpenAPI 3.1., content: {application/json: {}}}
        default: *problem
  /docs:
    get:
      operationId: getDocs
      tags: [Server]
      summary: This reference, for people
      security: []
      responses: &pageResponses
        "200": {description: A page that loads nothing from elsewhere., content: {text/html: {}}}
        default: *problem
  /:
    get:
      operationId: getPage
      tags: [Server]
      summary: The web page
      security: []
      responses: *pageResponses

components:
  securitySchemes:
    token: {type: http, scheme: bearer}

  parameters:
    id: {name: id, in: path, required: true, description: The model., schema: {type: string}}
    other: {name: other, in: path, required: true, description: "Model B, which is compared with A.", schema: {type: string}}
    index: {name: index, in: path, required: true, example: 0, description: The tensor's index., schema: {type: integer}}
    pair: {name: pair, in: path, required: true, example: 0, description: The pair's `index`., schema: {type: integer}}
    filename: {name: filename, in: path, required: true, example: model, description: The file's name., schema: {type: string}}
    prefer: {name: Prefer, in: header, description: Answer at once with a job., schema: {type: string, enum: [respond-async]}}
    name: {name: name, in: query, description: What to call the model., schema: {type: string}}
    model: {name: model, in: query, description: The file or subfolder to read among several models., schema: {type: string}}
    include: {name: include, in: query, description: "NvNeural: folders with templates, between commas.", schema: {type: string}}
    inline: {name: inline, in: query, description: "NvNeural: expand templates.", schema: {type: boolean, default: true}}
    upgrade: {name: upgrade, in: query, description: "NvNeural: upgrade an old version.", schema: {type: boolean, default: true}}
    match: {name: match, in: query, description: "A glob that the whole name must match, such as `*attn*`.", schema: {type: string}}
    sort:
      name: sort
      in: query
      description: >-
        `index`, `name` (in natural order), `dtype`, `count`, `bytes`, `min`, `max`, `absmax`, `mean`, `std`, `rms`,
        `zeros`, `nan` or `inf`. A `-` in front descends.
      schema: {type: string, default: index}
    offset: {name: offset, in: query, description: Skip this many., schema: {type: integer, minimum: 0}}
    limit: {name: limit, in: query, description: Give at most this many., schema: {type: integer, minimum: 0}}
    distribution: {name: distribution, in: query, description: Add each tensor's histogram and quantiles., schema: {type: boolean}}
    raw: {name: raw, in: query, description: "The stored codes, not the real values.", schema: {type: boolean}}
    slice: {name: slice, in: query, description: "NumPy's basic indexing, such as `0:4,:,::2`.", schema: {type: string}}
    valuesFormat: {name: format, in: query, description: The answer's form., schema: {type: string, enum: [json, npy, csv]}}
    axis: {name: axis, in: query, description: -1 is the last., schema: {type: integer, default: 0}}
    width:
      name: width
      in: query
      description: In pixels. By default one a column, up to 1,024.
      schema: &pixels {type: integer, minimum: 1, maximum: 8192}
    height: {name: height, in: query, description: "In pixels. By default one a row, up to 1,024.", schema: *pixels}
    fold:
      name: fold
      in: query
      description: How many leading axes make the rows. By default what is most nearly square.
      schema: {type: integer, minimum: 0}
    rows: {name: rows, in: query, description: "A range of the folded rows, such as `0:256`.", schema: {type: string}}
    columns: {name: columns, in: query, description: A range of the folded columns., schema: {type: string}}
    reduce:
      name: reduce
      in: query
      description: What a pixel shows of its values. `absmax` keeps the sign.
      schema: {type: string, enum: [absmax, mean], default: absmax}
    range:
      name: range
      in: query
      description: The magnitude of the darkest colours. By default the largest drawn.
      schema: {type: number, minimum: 0}
    failOn: {name: fail_on, in: query, schema: {$ref: "#/components/schemas/Policy/properties/fail_on"}}
    ignore: {name: ignore, in: query, schema: {$ref: "#/components/schemas/DiffOptions/properties/ignore"}}
    rules: {name: rules, in: query, schema: {$ref: "#/components/schemas/DiffOptions/properties/rules"}}
    notes: {name: notes, in: query, description: List the notes in the text form too., schema: {type: boolean}}
    verdictFormat: {name: format, in: query, description: The answer's form., schema: {type: string, enum: [json, text, junit, sarif]}}
    fail: {name: fail, in: query, description: "Answer a failure with 409, for `curl --fail-with-body`.", schema: {type: boolean}}
    side:
      name: side
      in: query
      description: A minus B, or one of them as it was compared.
      schema: {type: string, enum: [difference, a, b], default: difference}
    tosaVersion: {name: version, in: query, description: Of the TOSA file., schema: {type: string, enum: ["1.0", "0.80"]}}

  responses:
    Problem:
      description: >-
        A problem document: 400 a bad parameter, 401 no token, 403 a read-only token or a foreign Host or Origin,
        404, 405, 413 over a limit, 415 not a known format, 422 a known format but damaged, 503 busy (with
        `Retry-After`), 507 no space.
      content:
        application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}
    Accepted:
      description: The job is running. Poll its `url`, which gives the result when there is one.
      headers:
        Location: {description: The job's path., schema: {type: string}}
      content:
        application/json: {schema: {$ref: "#/components/schemas/Job"}}
    Report: {description: The model and its tensors., content: *reportContent}
    Values:
      description: The values. `npy` is version 1.0, little-endian and in C order, with types that NumPy lacks widened.
      content:
        application/json:
          schema:
            type: object
            required: [shape, values]
            properties:
              dtype: {type: string, description: Only from `/v1/unpack`.}
              shape: &shape {$ref: "#/components/schemas/Integers"}
              total: {type: integer, description: How many there are before `offset` and `limit`.}
              values: {type: array, description: "Flat, in row-major order.", items: {$ref: "#/components/schemas/Number"}}
        application/octet-stream: {}
        text/csv: {}
        text/plain: {}
    Heatmap:
      description: The picture. Its `Heatmap-` headers give the ends of the colour scale, the rows, the columns and the fold.
      headers:
        Heatmap-Min: {description: The value of the darkest blue., schema: {type: number}}
        Heatmap-Max: {description: The value of the darkest red., schema: {type: number}}
        Heatmap-Rows: {description: Of the matrix that was drawn., schema: {type: integer}}
        Heatmap-Columns: {description: Of the matrix that was drawn., schema: {type: integer}}
        Heatmap-Fold: {description: How many axes made its rows., schema: {type: integer}}
      content: {image/png: {}}
    Check:
      description: The verdict.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Check"}}
        application/xml: {}
        application/sarif+json: {}
        text/plain: {}
    Diff:
      description: The verdict and the pairs.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Diff"}}
        application/xml: {}
        application/sarif+json: {}
        text/plain: {}
    Graphs:
      description: The graphs.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Graphs"}}
        application/xml: {}
        text/vnd.graphviz: {}
        text/plain: {}

  schemas:
    Number:
      type: [number, string]
      pattern: ^(NaN|-?Infinity|-?[0-9]+)$
    NumberOrNull:
      type: [number, string, "null"]
      pattern: ^(NaN|-?Infinity|-?[0-9]+)$
    Integers: {type: array, items: {type: integer}}
    Strings: {type: array, items: {type: string}}
    Problem:
      type: object
      required: [type, title, status, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string, description: The cause and the place.}
    Job:
      type: object
      required: [id, url, status, done, total, progress]
      properties:
        id: {type: string}
        url: {type: string}
        status: {type: string, enum: [running]}
        done: {type: integer}
        total: {type: integer, description: The work known so far. It may grow.}
        progress: {type: number, minimum: 0, maximum: 1}

    ListedModel:
      type: object
      required: [id, name, format, bytes, files, stored_at, in_place, damaged]
      properties:
        id: {type: string}
        name: {type: string}
        format: {type: string}
        bytes: {type: integer}
        files: {type: integer}
        stored_at: {type: [string, "null"], format: date-time}
        in_place: {type: boolean}
        damaged: {type: boolean, description: Its manifest cannot be read. Upload it again or delete it.}
    Summary:
      type: object
      required: [id, name, format, version, producer, bytes, metadata, complete, missing, warnings, graphs, totals]
      properties:
        id: {type: string, description: "The SHA-256 of a single file, or a hash of the parts and the read choices."}
        name: {type: string}
        format: {type: string, enum: [tosa, xmodel, circle, tflite, nvneural, safetensors, gguf, onnx, pytorch, npy, npz]}
        version: {type: [string, "null"], description: Of the format.}
        producer: {type: [string, "null"]}
        bytes: {type: integer, description: Of the files.}
        metadata: {type: object}
        complete: {type: boolean, description: Whether every tensor could be read.}
        missing: {$ref: "#/components/schemas/Strings", description: What the model names and lacks.}
        warnings: &strings {$ref: "#/components/schemas/Strings"}
        graphs: {type: integer}
        graph_error: {type: string, description: Why the graph cannot be read.}
        totals:
          type: object
          required: [tensors, values, parameters, bytes, zeros, nan, inf, unavailable, by_dtype]
          properties:
            <<: &sizes
              tensors: {type: integer}
              values: {type: integer}
              bytes: {type: integer}
            parameters: {type: integer, description: Counts each weight once. The other totals count stored tensors.}
            zeros: {type: integer}
            nan: {type: integer}
            inf: {type: integer}
            unavailable: {type: integer}
            by_dtype: {type: object, additionalProperties: {type: object, properties: *sizes}}
    Report:
      allOf: [{$ref: "#/components/schemas/Summary"}]
      required: [tensors]
      properties:
        tensors: {type: array, items: {$ref: "#/components/schemas/Tensor"}}
    Tensor:
      type: object
      required: [index, name, dtype, shape, count, bytes, role, quantization, stats]
      properties:
        index: {type: integer}
        name: {type: string}
        dtype: {type: string, description: "The stored type, such as `bfloat16`, `int4`, `xint8` or `q4_k`."}
        shape: *shape
        count: {type: integer}
        bytes: {type: integer}
        role: {type: string, enum: [weight, codes, scale, alias, other]}
        quantization: {type: [object, "null"], description: "Its `kind`, and what that kind needs, such as an `axis`."}
        alias_of: {type: integer, description: The tensor whose storage it shares.}
        derived_from: {$ref: "#/components/schemas/Integers", description: The stored tensors whose real values it gives.}
        logical_name: {type: string, description: "Of a derived tensor: the name that look-ups prefer."}
        used_by:
          type: array
          description: Its first 64 uses, where there is a graph.
          items:
            type: object
            required: [node, operator, port, graph, node_index]
            properties:
              node: {type: string}
              operator: {type: string}
              port: {type: string}
              graph: {type: integer}
              node_index: {type: integer}
        uses: {type: integer, description: "How many there are, if more than 64."}
        unavailable: {type: string, description: Why it cannot be read.}
        stats:
          type: [object, "null"]
          description: Of the finite values. Null for strings and for what is unavailable.
          required: [min, max, mean, std, rms, zeros, nan, inf]
          properties:
            min: &numberOrNull {$ref: "#/components/schemas/NumberOrNull"}
            max: *numberOrNull
            mean: *numberOrNull
            std: {$ref: "#/components/schemas/NumberOrNull", description: Of the population.}
            rms: *numberOrNull
            zeros: {type: integer}
            nan: {type: integer}
            inf: {type: integer}
        distribution: {$ref: "#/components/schemas/Distribution"}
    Distribution:
      type: [object, "null"]
      required: [histogram, quantiles, skewness, kurtosis]
      properties:
        histogram:
          type: object
          description: As `numpy.histogram`.
          required: [min, max, counts]
          properties:
            min: *numberOrNull
            max: *numberOrNull
            counts: {$ref: "#/components/schemas/Integers"}
            below: {type: integer, description: Values under a given `min`.}
            above: {type: integer, description: Values over a given `max`.}
            edges: {type: array, description: With `scale=magnitude`., items: &number {$ref: "#/components/schemas/Number"}}
        quantiles:
          type: object
          description: As `numpy.quantile(method="lower")`.
          additionalProperties: *numberOrNull
        skewness: {type: [number, "null"]}
        kurtosis: {type: [number, "null"], description: 3 for a Gaussian.}
        codes:
          type: object
          description: Of a quantized tensor.
          properties:
            used: {type: integer, description: How many different codes occur.}
            min: *number
            max: *number
            share_at_limits: {type: number}
            entropy_bits: {type: number}
            scale_min: {type: [number, "null"]}
            scale_max: {type: [number, "null"]}
    Channels:
      type: object
      required: [axis, channels, values_per_channel, min, max, mean, std, rms, zeros, nan, inf]
      properties:
        axis: {type: integer}
        channels: {type: integer}
        values_per_channel: {type: integer}
        min: &perChannel {type: array, items: *numberOrNull}
        max: *perChannel
        mean: *perChannel
        std: *perChannel
        rms: *perChannel
        zeros: &integers {$ref: "#/components/schemas/Integers"}
        nan: *integers
        inf: *integers
    ChannelErrors:
      type: object
      required: [axis, channels, rmse, max_error, sqnr_db]
      properties:
        axis: {type: integer}
        channels: {type: integer}
        rmse: *perChannel
        max_error: *perChannel
        sqnr_db: *perChannel

    Policy:
      type: object
      properties:
        fail_on: {type: string, enum: [error, warning, note], default: error, description: The least severity that fails.}
        ignore:
          type: array
          description: Globs of tensors whose findings are dropped, of all rules or of some.
          items:
            anyOf:
              - {type: string}
              - {type: object, required: [match], properties: {match: {type: string}, rules: *strings}}
        rules:
          type: object
          description: Another severity for a rule, by its name.
          additionalProperties: {type: string, enum: [error, warning, note, "off"]}
        thresholds:
          type: object
          description: Numbers that the rules compare with, such as `outlier_ratio`.
          additionalProperties: {type: number, minimum: 0}
        limits:
          type: object
          properties:
            max_bytes: {type: number}
            max_parameters: {type: number}
            dtypes: {$ref: "#/components/schemas/Strings", description: The types that are allowed.}
            fits_float16: {type: boolean}
    Verdict:
      type: object
      required: [passed, findings]
      properties:
        passed: {type: boolean}
        findings:
          type: array
          items:
            type: object
            required: [rule, severity, tensor, index, message]
            properties:
              rule: {type: string}
              severity: {type: string, enum: [error, warning, note]}
              tensor: {type: [string, "null"]}
              index: {type: [integer, "null"]}
              message: {type: string}
              position: {$ref: "#/components/schemas/Integers", description: Of the first or the worst of the values concerned.}
              offset: {type: integer, description: The same place in row-major order.}
              count: {type: integer, description: How many values or channels are concerned.}
    Check:
      allOf: [{$ref: "#/components/schemas/Verdict"}]
      required: [errors, warnings, notes, ignored]
      properties:
        errors: {type: integer}
        warnings: {type: integer}
        notes: {type: integer}
        ignored: {type: integer}

    Error:
      type: object
      required: [rmse, max_error, sqnr_db, cosine, nonfinite_changed]
      properties:
        rmse: {$ref: "#/components/schemas/NumberOrNull", description: "Like the next three, over places where both are finite."}
        max_error: *numberOrNull
        sqnr_db: {$ref: "#/components/schemas/NumberOrNull", description: "`10 log10(sum x^2 / sum (x - y)^2)`, with x the original."}
        cosine: *numberOrNull
        nonfinite_changed: {type: [integer, "null"], description: Mismatches elsewhere. Any fails every threshold.}
    DiffOptions:
      type: object
      properties:
        rules: {$ref: "#/components/schemas/Strings", description: "Pair names by patterns, such as `encoder.*.w=blk.*.weight`."}
        ignore: {$ref: "#/components/schemas/Strings", description: Globs of tensors to leave out.}
        min_sqnr: {type: number, description: "Fail a pair below this many dB, whatever its types explain."}
        unpaired:
          type: string
          enum: [weights, allow, fail]
          default: weights
          description: "What fails when only one model has it: a weight of A, nothing, or any tensor."
    Diff:
      allOf: [{$ref: "#/components/schemas/Verdict"}]
      required: [summary, identical, a, b, totals, pairs, only_a, only_b, only_a_indices, only_b_indices, metadata, operators]
      properties:
        summary: {type: string}
        identical: {type: boolean}
        a: &compared {type: object, properties: {id: {type: string}, name: {type: string}, format: {type: string}}}
        b: *compared
        totals:
          allOf: [&error {$ref: "#/components/schemas/Error"}]
          properties:
            pairs: {type: integer}
            identical: {type: integer}
            failed: {type: integer}
            values: {type: integer}
        pairs: {type: array, description: The worst first., items: {$ref: "#/components/schemas/Pair"}}
        only_a: *strings
        only_b: *strings
        only_a_indices: *integers
        only_b_indices: *integers
        metadata:
          type: array
          description: What differs.
          items: {type: object, properties: {key: {type: string}, a: {}, b: {}}}
        operators:
          type: array
          description: Counts that differ.
          items: {type: object, properties: {type: {type: string}, a: {type: integer}, b: {type: integer}}}
    Pair:
      allOf: [*error]
      required: [index, a, b, a_index, b_index, matched_by, transform, passed, identical]
      properties:
        index: {type: integer, description: For the routes below `pairs`.}
        a: {type: string}
        b: {type: string}
        a_index: {type: integer}
        b_index: {type: integer}
        a_dtype: {type: string}
        b_dtype: {type: string}
        a_shape: *shape
        b_shape: *shape
        a_part: &part {type: [string, "null"], description: The slice of a fused tensor.}
        b_part: *part
        matched_by: {type: string, enum: [rule, name, name_map, graph, content, tied]}
        transform: {type: [string, "null"], description: What was undone before comparing.}
        scale:
          type: [object, "null"]
          description: Factors that were folded into one side.
          properties:
            side: &whichSide {type: string, enum: [a, b]}
            axis: {type: [integer, "null"]}
            min: *number
            max: *number
        passed: {type: boolean}
        identical: {type: boolean, description: The real values are equal.}
        shape: {type: [array, "null"], items: {type: integer}, description: As compared. Null if the two cannot be.}
        max_error_at: {type: [array, "null"], items: {type: integer}}
        changed: {type: [number, "null"], description: The share of values that differ.}
        explained_sqnr_db: {$ref: "#/components/schemas/NumberOrNull", description: The least SQNR that the types explain.}
        steps:
          type: [object, "null"]
          description: The error in quantization steps of one side.
          properties: {side: *whichSide, rms: *number, max: *number}
        worst_channel:
          type: [object, "null"]
          description: The worst of `count` channels whose error the types do not explain, as a slice of each side.
          properties: {a: {type: string}, b: {type: string}, count: {type: integer}, total: {type: integer}}

    Scheme:
      type: string
      description: "`TYPE[:key=value,...]`, such as `int8:axis=0`, `uint4:group=32,scale=float16`, `nf4` or `q4_0`."
    SurveyOptions:
      type: object
      properties:
        schemes: {type: array, description: Up to 64. By default the usual ones., items: &scheme {$ref: "#/components/schemas/Scheme"}}
        match: {type: string, description: Only weights whose name matches this glob.}
        top: {type: integer, default: 10, description: How many of the worst tensors the text form shows.}
    Coverage:
      type: object
      required: [complete, weights, values, stored_bytes, missing, unavailable]
      properties:
        complete: {type: boolean}
        weights: {type: integer}
        values: {type: integer}
        stored_bytes: {type: integer}
        missing: *strings
        unavailable:
          type: array
          description: Tensors that no figure covers.
          items: {type: object, properties: {index: {type: integer}, name: {type: string}, reason: {type: string}}}
    Cost:
      allOf: [*error]
      required: [bytes, bits_per_value, clipped, zeroed]
      properties:
        bytes: {type: integer, description: With scales and zero points.}
        bits_per_value: {type: number}
        clipped: {type: integer, description: Values beyond the scheme's range.}
        zeroed: {type: integer, description: Values that were not 0 and became 0.}
    WeightCost:
      allOf: [&cost {$ref: "#/components/schemas/Cost"}]
      required: [index, name, count]
      properties:
        index: {type: integer}
        name: {type: string}
        count: {type: integer}
        fix_point: {type: integer, description: Under a fix-point scheme.}
        scheme: {type: string, description: In a plan.}
    Survey:
      allOf: [&coverage {$ref: "#/components/schemas/Coverage"}]
      required: [results]
      properties:
        results:
          type: array
          items:
            allOf: [*cost]
            required: [scheme, tensors]
            properties:
              scheme: *scheme
              tensors: &weightCosts {type: array, items: {$ref: "#/components/schemas/WeightCost"}}
    Plan:
      allOf: [*coverage, *cost]
      required: [relative_error, best_single, schemes, frontier, tensors]
      properties:
        relative_error: {$ref: "#/components/schemas/Number", description: What the objective `tensors` makes least.}
        best_single:
          description: The best one scheme that meets the budget.
          anyOf:
            - {type: "null"}
            - {allOf: [*cost], properties: {scheme: *scheme, relative_error: *number}}
        schemes:
          type: array
          description: What each candidate was given.
          items:
            type: object
            properties: {scheme: *scheme, weights: {type: integer}, values: {type: integer}, bytes: {type: integer}}
        frontier:
          type: array
          description: The best plans for other budgets, the smallest first.
          items:
            type: object
            properties: {bytes: {type: integer}, bits_per_value: {type: number}, sqnr_db: *number, relative_error: *number}
        tensors: *weightCosts

    GraphOptions:
      type: object
      properties:
        fuse:
          type: [array, string]
          items: {type: string}
          description: Fusing rules, applied in order. A string is a file of rules.
        cut: {$ref: "#/components/schemas/Strings", description: Nodes that become the outputs.}
        custom: {$ref: "#/components/schemas/Strings", description: Operator types that no rule may absorb.}
        dtype: {type: string, enum: [fp32, fp16], default: fp32, description: What the rules' scopes are held against.}
        layout: {type: string, enum: [nchw, nhwc], default: nchw, description: What the rules' scopes are held against.}
        tree: {type: boolean, description: Add each rule's syntax tree.}
    Graphs:
      type: object
      required: [format, ops, warnings, details, graphs]
      properties:
        format: {type: string}
        note: {type: string, description: Why there is no graph.}
        ops: {type: object, description: Counts by type., additionalProperties: {type: integer}}
        ops_after: {type: object, description: The same after cutting and fusing., additionalProperties: {type: integer}}
        rules: {type: array, items: {$ref: "#/components/schemas/RuleResult"}}
        warnings: *strings
        details: &details {type: object, description: What only this format has.}
        graphs:
          type: array
          items:
            type: object
            required: [index, name, inputs, outputs, nodes]
            properties:
              index: {type: integer}
              name: {type: string}
              inputs: &graphValues {type: array, items: {$ref: "#/components/schemas/GraphValue"}}
              outputs: *graphValues
              nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
    RuleResult:
      type: object
      required: [rule, result, fusions]
      properties:
        rule: {type: string}
        result: {type: string, enum: [Success, OutOfScope, Failure]}
        fusions: {type: integer}
        scope: {type: object, properties: {dtype: {type: [string, "null"]}, layout: {type: [string, "null"]}}}
        tree: {type: object}
        offset: {type: integer, description: "Of a syntax error, as are the next three."}
        line: {type: integer}
        column: {type: integer}
        message: {type: string}
    Node:
      type: object
      required: [index, name, type, category, inputs, outputs, attributes, activation, branches, weights, parameters, problems]
      properties:
        index: {type: integer}
        name: {type: string}
        type: {type: string}
        category: &category
          enum: [Layer, Activation, Pool, Normalization, Quantization, Shape, Tensor, Transform, Constant, Control, Data, Custom, null]
        inputs: &ports
          type: array
          items: {type: object, required: [name, values], properties: {name: {type: string}, values: *graphValues}}
        outputs: *ports
        attributes: {type: object}
        activation: {type: [string, "null"], description: One that is fused into the operator.}
        branches:
          type: array
          description: The graphs that it runs.
          items: {type: object, properties: {name: {type: string}, graph: {type: integer}}}
        weights: {$ref: "#/components/schemas/Integers", description: Indices of tensors.}
        parameters: {type: integer}
        problems: *strings
        details: *details
    GraphValue:
      type: object
      required: [id, name, dtype, shape]
      properties:
        id: {type: integer}
        name: {type: string}
        dtype: {type: [string, "null"]}
        shape: {type: [array, "null"], items: {type: integer}, description: An unknown size is -1.}
        producer: {type: integer, description: The index of a node.}
        tensor: {type: integer, description: The index of a constant's tensor.}
        nested_uses: {type: integer, description: Uses inside branches.}
        details: *details
    Catalogue:
      type: object
      required: [format, version, profiles, operators]
      properties:
        format: {type: string}
        version: {type: string}
        profiles: {type: array, items: {type: object, properties: {name: {type: string}, description: {type: string}}}}
        operators:
          type: array
          items:
            type: object
            required: [name, category, inputs, outputs, attributes, supported_types]
            properties:
              name: {type: string}
              code: {type: integer}
              category: *category
              group: {type: string}
              inputs: &arguments {type: array, items: {$ref: "#/components/schemas/Argument"}}
              outputs: *arguments
              attributes: *arguments
              supported_types:
                type: array
                items:
                  type: object
                  properties: {profiles: *strings, types: {type: object, additionalProperties: {type: string}}}
    Argument:
      type: object
      required: [name]
      properties:
        name: {type: string}
        variadic: {type: boolean}
        type: {type: string}
        element_type: {type: string}
        shape: {type: string}
        rank: {type: string}
        description: {type: string}
        default: {}
        choices: *strings
