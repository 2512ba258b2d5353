add_flatbuffers_schema(tflite_schema HEADERS SCHEMAS tflite_options.fbs tflite.fbs)
embed_file(${LAYER} tflite_operators tflite_operators.txt)
embed_file(${LAYER} circle_operators circle_operators.txt)
