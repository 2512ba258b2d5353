# Copy into .gitlab-ci.yml. There is no published image: build and push your own, and put its name in the
# CI/CD variable WEIGHBRIDGE_IMAGE.
.weighbridge:
  stage: test
  image:
    name: $WEIGHBRIDGE_IMAGE
    entrypoint: [""]
  variables:
    MODEL: models/converted.onnx
    REFERENCE: models/original.safetensors
  artifacts:
    when: always
    paths: [weighbridge.sarif]
    reports:
      junit: weighbridge.xml

# Status 1 is a failed verdict. The last command of each job prints it and fails the job, once the reports exist.
weighbridge-check:
  extends: .weighbridge
  script:
    - weighbridge check "$MODEL" --format junit -o weighbridge.xml || test $? = 1
    - weighbridge check "$MODEL" --format sarif -o weighbridge.sarif || test $? = 1
    - weighbridge check "$MODEL"

weighbridge-diff:
  extends: .weighbridge
  script:
    - weighbridge diff "$REFERENCE" "$MODEL" --format junit -o weighbridge.xml || test $? = 1
    - weighbridge diff "$REFERENCE" "$MODEL" --format sarif -o weighbridge.sarif || test $? = 1
    - weighbridge diff "$REFERENCE" "$MODEL"
