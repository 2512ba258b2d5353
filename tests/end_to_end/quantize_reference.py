"""Each quantization scheme in plain NumPy, from its definition."""

from dataclasses import dataclass

import numpy as np

NF4 = np.float32(
    "-1 -0.6961928009986877 -0.5250730514526367 -0.39491748809814453 -0.28444138169288635 -0.18477343022823334 "
    "-0.09105003625154495 0 0.07958029955625534 0.16093020141124725 0.24611230194568634 0.33791524171829224 "
    "0.44070982933044434 0.5626170039176941 0.7229568362236023 1".split()
)
# Mantissa bits, least normal exponent, largest value.
FLOATS = {
    "float16": (10, -14, 65504.0),
    "bfloat16": (7, -126, 255 * 2.0**120),
    "float8_e4m3fn": (3, -6, 448.0),
    "float8_e5m2": (2, -14, 57344.0),
    "mxfp4": (1, 0, 6.0),
}
ROUND = {"py3": np.rint, "dpu": lambda v: np.floor(v + 0.5), "std": lambda v: np.trunc(v + np.copysign(0.5, v))}


@dataclass
class Quantized:
    codes: np.ndarray
    reals: np.ndarray
    clipped: int
    bytes: int


def round_float(values, name):
    """To the type's precision, without its upper limit."""
    bits, least, _ = FLOATS[name]
    step = np.ldexp(1.0, np.maximum(np.frexp(values)[1] - 1, least) - bits)
    return np.rint(values.astype(np.float64) / step) * step


def cells_of(shape, name, keys):
    """The number of each value's cell."""
    flat = np.arange(int(np.prod(shape))).reshape(shape)
    if name == "nf4":
        return flat // int(keys.get("group", 64))
    if group := int(keys.get("group", 32 if name in ("mxfp4", "q4_0", "q8_0") else 0)):
        row = max(shape[-1], 1) if shape else 1
        return flat // row * -(-row // group) + flat % row // group
    axis = int(keys.get("axis", "99").replace("last", "-1"))
    return np.indices(shape)[axis] if -len(shape) <= axis < len(shape) else flat * 0


def per_cell(reduce, x, cells):
    found = np.zeros(cells.max(initial=0) + 1, x.dtype)
    reduce.at(found, cells, np.where(np.isfinite(x), x, 0))
    return found[cells]


def stored_scale(scale, span, kind):
    nearest = np.clip(scale.astype(kind), np.nextafter(kind(0), kind(1)), np.finfo(kind).max)
    return np.where(span > 0, nearest, kind(1))


def inverse(scale):
    return np.where(scale == 0, 0, 1 / scale).astype(np.float32)


def ggml(x, cells, name):
    x = x.astype(np.float32)
    largest = per_cell(np.maximum, abs(x), cells)
    if name == "q8_0":
        scale = largest / np.float32(127)
        nearest = ROUND["std"](np.nan_to_num(x * inverse(scale)).astype(np.float64))
        return nearest, np.clip(nearest, -127, 127), 0, scale.astype(np.float16)
    first = np.zeros(len(x), np.float32)
    holders = np.flatnonzero((abs(x) == largest) & (largest > 0))[::-1]
    first[cells[holders]] = x[holders]
    scale = first[cells] / np.float32(-8)
    nearest = np.floor(np.nan_to_num(x * inverse(scale)) + np.float32(8.5))
    return nearest, np.clip(nearest, 0, 15), 8, scale.astype(np.float16)


def fix_point(x, bits, keys):
    def at(point):
        nearest = ROUND[keys.get("round", "py3")](np.ldexp(np.where(np.isnan(x), 0, x).astype(np.float64), point))
        return nearest, np.clip(nearest, -(2.0 ** (bits - 1)), 2.0 ** (bits - 1) - 1), 0, np.float64(2.0**-point)

    def cost(point):
        _, codes, _, scale = at(point)
        return np.sum((x - codes * scale)[np.isfinite(x)].astype(np.longdouble) ** 2)

    if keys.get("fix_point", "auto") != "auto":
        return at(int(keys["fix_point"]))
    largest = abs(x[np.isfinite(x)]).max(initial=0)
    if largest == 0:
        return at(0)
    near = bits - np.frexp(largest)[1]
    points = np.clip(np.arange(near - 4, near + 14), bits - 128, 149).tolist()
    finite, top = x[np.isfinite(x)].astype(np.float64), 2.0 ** (bits - 1)
    unclipped = max(p for p in points if -top <= finite.min() * 2.0**p and finite.max() * 2.0**p <= top - 1)
    # Among equals, the nearest to the finest that clips nothing.
    return at(min(points, key=lambda point: (cost(point), abs(point - unclipped))))


def scaled(x, cells, name, bits, kind):
    """The nearest codes, the codes, the zero points and the scales."""
    low, high = per_cell(np.minimum, x, cells), per_cell(np.maximum, x, cells)
    largest, numbers = np.maximum(-low, high), np.where(np.isnan(x), 0, x).astype(x.dtype)
    if name.startswith("uint"):
        top = x.dtype.type(2**bits - 1)
        scale = stored_scale((high - low) / top, high - low, kind).astype(x.dtype)
        zero = np.clip(np.rint(-low / scale), 0, top)
        nearest = np.rint(numbers / scale) + zero
        return nearest, np.clip(nearest, 0, top), zero, scale
    top = x.dtype.type(FLOATS[name][2] if name in FLOATS else 2 ** (bits - 1) - 1)
    if name == "mxfp4":
        scale = np.ldexp(1.0, np.clip(np.frexp(largest)[1] - 3, -127, 127))
    else:
        scale = stored_scale(largest / top, largest, kind)
    if bits > 16:
        scale = np.where(np.rint(largest / scale) > top, np.nextafter(scale, kind(np.inf)), scale)
    steps = numbers / scale.astype(x.dtype)
    nearest = round_float(steps, name) if name in FLOATS else np.rint(steps)
    codes = np.clip(nearest, -top, top)
    if name.startswith("float8"):
        nearest, codes = np.where(np.isfinite(x), [nearest, codes], x if name == "float8_e5m2" else np.nan)
    return nearest, codes, 0, scale


@np.errstate(all="ignore")
def quantize(tensor, scheme):
    name, _, settings = scheme.partition(":")
    keys = dict(setting.split("=") for setting in settings.split(",") if setting)
    bits = int(name.split("int")[1]) if "int" in name else 16 if "16" in name else 8 if "8" in name else 4
    x = tensor.ravel().astype(np.float64) if bits > 16 else tensor.ravel()
    cells = cells_of(tensor.shape, name, keys).ravel()
    count, kind = len(np.unique(cells)), np.dtype(keys.get("scale", "float32")).type
    size = -(-x.size * bits // 8) + (-(-count * bits // 8) if name.startswith("uint") else 0)
    if name in ("float16", "bfloat16"):
        nearest = round_float(x, name)
        reals = np.where(abs(nearest) > FLOATS[name][2], nearest * np.inf, nearest)
        return Quantized(reals, reals, int(np.sum(np.isfinite(x) & np.isinf(reals))), size)
    if name == "nf4":
        x = x.astype(np.float32)
        scale = per_cell(np.maximum, abs(x), cells)
        levels = np.nan_to_num(np.where(np.isfinite(inverse(scale)), x * inverse(scale), x / scale))
        codes = np.searchsorted((NF4[1:] + NF4[:-1]) / 2, levels)
        return Quantized(codes, NF4[codes] * scale, int(np.isinf(x).sum()), size + 4 * count)
    if name in ("q4_0", "q8_0"):
        (nearest, codes, zero, scale), size = ggml(x, cells, name), size + 2 * count
    elif name.startswith("xint"):
        nearest, codes, zero, scale = fix_point(x, bits, keys)
    else:
        nearest, codes, zero, scale = scaled(x, cells, name, bits, kind)
        size += count * (1 if name == "mxfp4" else kind().itemsize)
    reals = (codes - zero).astype(np.float64) * scale.astype(np.float64)
    clipped = int(np.sum(abs(nearest - codes) > 0))
    return Quantized(codes, reals if bits > 16 else reals.astype(np.float32), clipped, size)


@np.errstate(all="ignore")
def errors(original, reals):
    x, y = original.ravel().astype(np.longdouble), reals.astype(np.longdouble)
    finite = np.isfinite(x) & np.isfinite(y)
    found = {
        "nonfinite_changed": int(np.sum(~finite & (x != y) & ~(np.isnan(x) & np.isnan(y)))),
        "zeroed": int(np.sum((abs(x) > 0) & (y == 0))),
    }
    x, y = x[finite], y[finite]
    if np.array_equal(x, y):
        return {**found, "rmse": 0, "max_error": 0, "sqnr_db": np.inf, "cosine": 1}
    noise, norms = np.sum((x - y) ** 2), np.sqrt(np.sum(x * x) * np.sum(y * y))
    return {
        **found,
        "rmse": float(np.sqrt(noise / x.size)),
        "max_error": float(abs(x - y).max()),
        "sqnr_db": float(10 * np.log10(np.sum(x * x) / noise)),
        "cosine": float(np.sum(x * y) / norms) if norms else 0,
    }
