openapi: 3.1.0
info: {title: Weighbridge, version: 0.1.0}
paths: {}
