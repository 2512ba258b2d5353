"""The schemes and the awkward tensors that the quantization tests share."""

import numpy as np

SCHEMES = """
    int2 int4:group=32 int8 int8:axis=0 int8:axis=1 int8:axis=last int5:axis=-2 int4:group=48,scale=float16 int3:group=7
    int12:group=16 int16:axis=0 int24 int32:group=64 int48:axis=1 int8:group=40000
    uint2:group=32 uint4:group=128,scale=float16 uint8 uint8:axis=1 uint11:axis=0 uint16:group=3
    xint4 xint8:round=dpu xint8:fix_point=6,round=std xint16:fix_point=auto xint32:fix_point=20
    float16 bfloat16 float8_e4m3fn float8_e4m3fn:group=32 float8_e5m2:axis=0 mxfp4 nf4 nf4:group=100 q4_0 q8_0
""".split()


def awkward_tensors():
    random = np.random.default_rng(4)

    def normal(*shape, scale=0.05):
        return (random.standard_normal(shape) * scale).astype(np.float32)

    holes = normal(6, 96)
    holes[0, 3], holes[1, 40], holes[2, 70], holes[3], holes[4, :32] = np.nan, np.inf, -np.inf, 0, np.nan
    outlier = normal(40, 250)
    outlier[7, 7] = 3
    return {
        "matrix": normal(24, 320),
        "ragged": normal(61, 77),
        "long_rows": normal(2, 5003),
        "one_long_row": normal(45001),
        "rows_of_3": normal(900, 3),
        "kernel": normal(20, 13, 3, 3),
        "vector": normal(70),
        "scalar": np.float32(-0.3).reshape(()),
        "empty": normal(0, 8),
        "zeros": np.zeros((3, 40), np.float32),
        "positive": abs(normal(4, 64)) + 1,
        "ties": (random.integers(-14, 15, (40, 64)) / 128).astype(np.float32),
        "holes": holes,
        "outlier": outlier,
        "huge": normal(4, 64, scale=1e30),
        "tiny": normal(4, 64, scale=1e-40),
        "doubles": random.standard_normal((9, 100)),
    }
