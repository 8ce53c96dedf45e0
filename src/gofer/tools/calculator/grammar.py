"""The grammar. Many wordings become the few kinds of node that are worked out and shown."""

from collections.abc import Iterator
from typing import Any

from lark import Lark, Token, Transformer, Tree, UnexpectedToken, v_args
from lark.lexer import Lexer

from gofer.tools.calculator import lexer
from gofer.tools.calculator.errors import UnreadableError
from gofer.tools.calculator.vocabulary import WORDS

Node = Tree[Any]

# Where a rule could end or go on, the parser goes on: "mean 1, 2 + 3" has two items.
_GRAMMAR = r"""
?start: steps
    | _HOW_MANY unit (_ARE_IN | _TO) sum            -> how_many
    | unit (_ARE_IN | _FROM) sum                           -> how_many
    | _WHAT_SHARE_OF sum _ARE_IN sum                -> share_reversed
    | sum _AS_SHARE_OF sum                          -> share

?steps: converted
    | _ROUND converted                              -> rounded
    | _ADD sum ((_AND | _COMMA) sum)+               -> add_all
    | _ADD sum _TO sum                              -> add_to
    | _SUBTRACT sum _FROM sum                       -> subtract_from
    | _MULTIPLY sum (_BY | _AND) sum                -> multiply
    | _DIVIDE sum _BY sum                           -> divide
    | _INCREASE sum _BY sum                         -> add
    | _DECREASE sum _BY sum                         -> subtract
    | steps _THEN (_PLUS | _ADD) product            -> add
    | steps _THEN (_MINUS | _SUBTRACT) product      -> subtract
    | steps _THEN (_TIMES | _MULTIPLY _IT _BY) signed -> multiply
    | steps _THEN (_OVER | _DIVIDE _IT _BY) signed  -> divide

?converted: bitor
    | converted _TO target                          -> convert
    | converted _TO FORMAT                          -> format
    | converted (_TO | _ROUNDED_TO) number _PLACES  -> round
    | converted (_TO | _ROUNDED_TO) number _FIGURES -> sigfig
    | converted _NEAREST number                     -> nearest
?target: unit
    | number _OVER unit                             -> inverse_unit
    | target (_OVER | _PER) _OPEN target _CLOSE     -> unit_over
    | _OPEN target _CLOSE

?bitor: xor | bitor _BITOR xor                      -> bitor
?xor: bitand | xor _XOR bitand                      -> xor
?bitand: shift | bitand _BITAND shift               -> bitand
?shift: choice | shift _SHL choice -> shl | shift _SHR choice -> shr
?choice: sum | sum _CHOOSE sum -> choose | sum _PERMUTE sum -> permute

?sum: product
    | sum _PLUS product                             -> add
    | sum _MINUS product                            -> subtract
?product: signed
    | product _TIMES signed                         -> multiply
    | product (_OVER | _PER) signed                 -> divide
    | product _FLOOR_OVER signed                    -> floor_divide
    | product _MOD signed                           -> mod
    | product beside                                -> multiply
?signed: measure
    | _MINUS signed                                 -> negate
    | _PLUS signed
    | measure _OF signed                            -> of
    | measure _OFF signed                           -> subtract_from
    | MULTIPLE _OF? signed                          -> multiple
    | LISTING sum ((_COMMA | _AND) sum)+            -> call
    | ORDINAL _ROOT signed                          -> nth_root
    | _ROOT signed                                  -> square_root
    | _LOG_BASE number _OF? signed                  -> log_base
    | applied
?applied: FUNCTION signed                           -> call

?measure: power
    | unit                                          -> one
    | amount
    | parts
    | amount number                                 -> implied_part
amount: power unit
parts: (amount | parts) _PART_AND? part
part: number unit                                   -> amount

?unit: unit_group
    | unit _UNIT_TIMES unit_group                   -> unit_times
    | unit _UNIT_OVER unit_group                    -> unit_over
?unit_group: unit_power | unit_group unit_power     -> unit_times
?unit_power: unit_name
    | unit_name _POWER exponent                     -> unit_power
    | unit_name _SQUARED                            -> unit_squared
    | unit_name _CUBED                              -> unit_cubed
    | _SQUARE unit_name                             -> unit_squared
    | _CUBIC unit_name                              -> unit_cubed
unit_name: UNIT

?power: postfix | postfix _POWER exponent           -> power
?exponent: power | applied | _MINUS exponent -> negate | _PLUS exponent
?postfix: atom
    | postfix _BANG                                 -> factorial
    | postfix _BANGS                                -> double_factorial
    | postfix _PERCENT                              -> percent
    | postfix _SQUARED                              -> squared
    | postfix _CUBED                                -> cubed
?atom: number | enclosed | _BAR_OPEN sum _BAR_CLOSE -> absolute
?enclosed: _OPEN converted _CLOSE                   -> group
    | CALL _OPEN converted ((_COMMA | _AND) converted)* _CLOSE -> call
    | CONSTANT                                      -> constant
    | ANS                                           -> ans
number: NUMBER

// What can follow a value with no sign between them, as in 2π and 2(3 + 4).
?beside: beside_power | applied | beside_power unit -> amount
?beside_power: enclosed
    | enclosed _POWER exponent                      -> power
    | enclosed _SQUARED                             -> squared
    | enclosed _CUBED                               -> cubed
    | enclosed _BANG                                -> factorial
"""
_SETTLED = "NUMBER UNIT _PART_AND _ROUND CALL LISTING _UNIT_TIMES _UNIT_OVER _BAR_OPEN _BAR_CLOSE"


def _number(numeral: str) -> Node:
    return Tree("number", [numeral])


def _call(name: str, *args: Node) -> Node:
    return Tree("call", [name, *args])


def _as_call(name: str) -> Any:
    return lambda _, *args: _call(name, *args)


def _raising(kind: str, exponent: str) -> Any:
    return lambda _, base: Tree(kind, [base, _number(exponent)])


@v_args(inline=True)
class _Wordings(Transformer[Token, Node]):
    round, sigfig, nearest, absolute, square_root = map(_as_call, ("round", "sigfig", "nearest", "abs", "sqrt"))
    squared, cubed = _raising("power", "2"), _raising("power", "3")
    unit_squared, unit_cubed = _raising("unit_power", "2"), _raising("unit_power", "3")

    def how_many(self, unit: Node, amount: Node) -> Node:
        return Tree("convert", [amount, unit])

    def share(self, part: Node, whole: Node) -> Node:
        return Tree("format", [Tree("divide", [part, whole]), "percent"])

    def share_reversed(self, whole: Node, part: Node) -> Node:
        return self.share(part, whole)

    def add_all(self, total: Node, *terms: Node) -> Node:
        for term in terms:
            total = Tree("add", [total, term])
        return total

    def add_to(self, added: Node, total: Node) -> Node:
        return Tree("add", [total, added])

    def subtract_from(self, taken: Node, total: Node) -> Node:
        return Tree("subtract", [total, taken])

    def multiple(self, factor: str, amount: Node) -> Node:
        return Tree("multiply", [_number(factor), amount])

    def nth_root(self, degree: str, amount: Node) -> Node:
        return _call("root", amount, _number(degree))

    def log_base(self, base: Node, amount: Node) -> Node:
        return _call("log", amount, base)

    def rounded(self, amount: Node) -> Node:
        """In "round 2.567 to 2 places" the ending has already done it."""
        done = amount.data == "call" and amount.children[0] in ("round", "sigfig", "nearest")
        return amount if done else _call("round", amount)

    def inverse_unit(self, one: Node, unit: Node) -> Node:
        if one.children != ["1"]:
            raise UnreadableError("Only a unit can follow “to”.")
        return Tree("unit_power", [unit, Tree("negate", [one])])

    def implied_part(self, amount: Node, count: Node) -> Node:
        """5 ft 7 and 11 stone 4 leave out the smaller unit."""
        for larger, smaller in _SMALLER_UNITS.items():
            if str(amount.children[1].children[0]).lower() in larger.split():
                return Tree("parts", [amount, Tree("amount", [count, Tree("unit_name", [smaller])])])
        raise UnreadableError(f"An operator or a unit is missing beside {count.children[0]}.")


_SMALLER_UNITS = {"' ft foot feet": "inch", "st stone": "lb", "lb lbs pound pounds": "oz", "h hr hour hours": "min"}


class _Pieces(Lexer):
    def __init__(self, _: object) -> None:
        pass

    def lex(self, text: str) -> Iterator[Token]:  # type: ignore[override]
        for piece in lexer.pieces(text):
            yield Token(piece.kind, piece.text if piece.kind.startswith("_") else piece.value)


_TERMINALS = " ".join(sorted({kind for kind, _ in WORDS.values()} | set(_SETTLED.split())))
_PARSER = Lark(f"{_GRAMMAR}\n%declare {_TERMINALS}", parser="lalr", lexer=_Pieces, transformer=_Wordings())


def parse(text: str) -> Node:
    try:
        return _PARSER.parse(text)
    except UnexpectedToken as error:
        fault = "it ends too soon" if error.token.type == "$END" else f"“{error.token[:40]}” is unexpected there"
        raise UnreadableError(f"Cannot read that as a sum: {fault}. Write it like (2 + 3) * 4 or 5 km to mi.") from None
