"""The words and signs that the calculator knows, units apart."""

from gofer.tools.calculator.functions import FUNCTIONS
from gofer.tools.calculator.number_words import ORDINALS

# A terminal of the grammar, and its spellings. One that starts with _ carries no value.
_KEYWORDS = {
    "_PLUS": "+, plus, added to, increased by",
    "_MINUS": "-, minus, negative, less, take away, decreased by, reduced by",
    "_TIMES": "*, x, times, multiplied by, multiply by, multiplied with",
    "_OVER": "/, over, divided by, divide by, out of",
    "_PER": "per",
    "_FLOOR_OVER": "//, div",
    "_POWER": "^, **, to the power of, to the power, raised to, raised to the power of, raised to the power, power",
    "_MOD": "mod, modulo, modulus",
    "_CHOOSE": "choose, ncr",
    "_PERMUTE": "permute, npr",
    "_BITAND": "&",
    "_BITOR": "|",
    "_XOR": "xor",
    "_SHL": "<<",
    "_SHR": ">>",
    "_OPEN": "(, [, {",
    "_CLOSE": "), ], }",
    "_BANG": "!",
    "_BANGS": "!!",
    "_PERCENT": "%, percent, per cent, pct, percentage",
    "_SQUARED": "squared",
    "_CUBED": "cubed",
    "_OF": "of",
    "_OFF": "off, off of",
    "_TO": "to, into, as, ->, =>, converted to",
    "_AND": "and, ;",
    "_BY": "by",
    "_FROM": "from",
    "_THEN": "then, and then",
    "_IT": "it, that, the result, the answer",
    "_ADD": "add, add up",
    "_SUBTRACT": "subtract",
    "_MULTIPLY": "multiply",
    "_DIVIDE": "divide",
    "_INCREASE": "increase",
    "_DECREASE": "decrease, reduce",
    "_HOW_MANY": "how many, number of",
    "_ARE_IN": "is, are, are in, is in, are there in, make, make up, equal, equals, is equal to, are equal to",
    "_AS_SHARE_OF": "as a % of, as % of, as a percent of, as a percentage of, is what % of, is what percent of, "
    "is what percentage of",
    "_WHAT_SHARE_OF": "what % of, what percent of, what percentage of",
    "_PLACES": "dp, decimals, decimal place, decimal places, places",
    "_FIGURES": "sf, sig figs, significant figures, significant digits",
    "_NEAREST": "to the nearest, to nearest, rounded to the nearest",
    "_ROUNDED_TO": "rounded to",
    "_LOG_BASE": "log base, logarithm base",
    "_ROOT": "root of",
    "_SQUARE": "square, sq",
    "_CUBIC": "cubic, cu",
    "ANS": "ans",
}
_VALUES = {
    "CONSTANT": {"π": "pi, π", "τ": "tau, τ", "e": "e", "φ": "phi, φ, golden ratio"},
    "MULTIPLE": {"2": "twice, double", "3": "triple", "4": "quadruple", "1/2": "half, halve"},
    "FORMAT": {
        "hex": "hex, hexadecimal, base 16",
        "binary": "binary, bin, base 2",
        "octal": "octal, oct, base 8",
        "decimal": "decimal, a decimal, dec, base 10, float",
        "fraction": "fraction, a fraction, frac",
        "scientific": "scientific, scientific notation, sci",
        "roman": "roman, roman numeral, roman numerals",
        "percent": "a percent, a percentage",
    },
    "FUNCTION": {name: name for name in FUNCTIONS if name not in ("mod", "xor", "choose", "permute")}
    | {
        "sqrt": "sqrt, √, square root, squareroot, sq root",
        "cbrt": "cbrt, ∛, cube root, cubed root, cubic root",
        "sqr": "sqr, square of",
        "ln": "ln, natural log, natural logarithm",
        "log": "log, logarithm",
        "log10": "log10, lg, log_10",
        "log2": "log2, log_2",
        "sin": "sin, sine",
        "cos": "cos, cosine",
        "tan": "tan, tangent",
        "cot": "cot, cotan, cotangent",
        "sec": "sec, secant",
        "csc": "csc, cosec, cosecant",
        **{f"a{name}": f"a{name}, arc{name}, ar{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
        "abs": "abs, absolute value",
        "ceil": "ceil, ceiling, round up",
        "floor": "floor, round down",
        "factorial": "factorial, fact",
        "choose": "comb, binom, binomial",
        "permute": "perm",
        "gcd": "gcd, gcf, hcf, greatest common divisor, greatest common factor, highest common factor",
        "lcm": "lcm, least common multiple, lowest common multiple",
        "sum": "sum, total",
        "mean": "mean, average, avg",
        "min": "min, minimum",
        "max": "max, maximum",
        "sample_variance": "sample_variance, variance",
        "sample_stdev": "sample_stdev, stdev, stddev, standard deviation",
    },
    "ORDINAL": {str(count): word for word, count in ORDINALS.items()},
}

WORDS: dict[tuple[str, ...], tuple[str, str]] = {
    tuple(spelling.split()): (kind, value)
    for kind, values in ({kind: {"": spellings} for kind, spellings in _KEYWORDS.items()} | _VALUES).items()
    for value, spellings in values.items()
    for spelling in spellings.split(", ")
} | {(",",): ("_COMMA", "")}
"""A phrase's words, and the terminal and value that it stands for."""
