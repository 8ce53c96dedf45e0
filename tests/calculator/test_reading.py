"""What the calculator reads, and the reading that it shows."""

import pytest

from gofer.errors import ToolError
from gofer.tools.calculator import UnreadableError, evaluate, words_to_digits


def rows(table):
    return [tuple(cell.strip() for cell in line.split(" ¦ ")) for line in table.strip().splitlines()]


ARITHMETIC = """
15 * 7 / 3               ¦ 15 × 7 ÷ 3 = 35
0.1 + 0.2                ¦ 0.1 + 0.2 = 0.3
1/3 + 1/4                ¦ 1/3 + 1/4 = 7/12 ≈ 0.5833333333
100 / 4 + 75             ¦ 100 ÷ 4 + 75 = 100
500 milliamps to amps    ¦ 500 mA = 0.5 A
3 kgs to grammes         ¦ 3 kg = 3000 g
250 ma to a              ¦ 250 mA = 0.25 A
3000 btu/h * 2 h to btus ¦ 3000 Btu/h × 2 h = 6000 Btu
10/3                     ¦ 10 ÷ 3 ≈ 3.333333333
1e12/7                   ¦ 1e12 ÷ 7 = 1000000000000/7 ≈ 142857142857.14
2**70                    ¦ 2^70 = 1180591620717411303424
-7^2                     ¦ -(7^2) = -49
2^3^2                    ¦ 2^(3^2) = 512
4^-2                     ¦ 4^(-2) = 0.0625
(-32)^(1/5)              ¦ (-32)^(1 ÷ 5) = -2
8/2(1+3)                 ¦ 8 ÷ 2 × (1 + 3) = 16
[1+2](3+4)5              ¦ (1 + 2) × (3 + 4) × 5 = 105
9 × 4 ÷ 3 − 2²           ¦ 9 × 4 ÷ 3 − 2^2 = 8
１２x１１ =?             ¦ 12 × 11 = 132
17 % 5                   ¦ 17 mod 5 = 2
17 % -5                  ¦ 17 mod (-5) = -3
-17 // 5                 ¦ -17 // 5 = -4
6! / 7!!                 ¦ 6! ÷ 7!! = 48/7 ≈ 6.857142857
|2 - 9| + (12 | 3)       ¦ abs(2 − 9) + (12 | 3) = 22
0x1f xor 0b11 << 2       ¦ 0x1f xor (0b11 << 2) = 19
9 choose 4               ¦ 9 choose 4 = 126
nPr(9,2)                 ¦ permute(9, 2) = 72
2 3/4 + 1½               ¦ 2 3/4 + 1 1/2 = 4.25
12 / two thirds          ¦ 12 ÷ (2/3) = 18
0.(27) * 11              ¦ (0 + 27/99) × 11 = 3
2.5k + 1.2M              ¦ 2500 + 1200000 = 1202500
"""
SEPARATORS = """
1,250.50 * 2             ¦ 1250.50 × 2 = 2501
1.250,50 * 2             ¦ 1250.50 × 2 = 2501
1,250 * 2                ¦ 1250 × 2 = 2500
1,250 * 2,5              ¦ 1.250 × 2.5 = 3.125
1.250 * 2,5              ¦ 1250 × 2.5 = 3125
0,125 * 8                ¦ 0.125 × 8 = 1
12,34,567 + 1_000        ¦ 1234567 + 1000 = 1235567
3 000 000/4              ¦ 3000000 ÷ 4 = 750000
max(1,250)               ¦ max(1, 250) = 250
max(1,250, 900)          ¦ max(1250, 900) = 1250
sqrt(1,024)              ¦ sqrt(1024) = 32
mean 100 200 600         ¦ mean(100, 200, 600) = 300
median of 9,1,4,2        ¦ median(9, 1, 4, 2) = 3
"""
FUNCTIONS = """
loan_payment($9000, 12%, 2) ¦ loan_payment($9000, 12%, 2) ≈ $4567.61
loan_payment(1200, 0%, 12) ¦ loan_payment(1200, 0%, 12) = 100
savings_total(100, 12%, 3) ¦ savings_total(100, 12%, 3) = 303.01
sqrt 49 + 15             ¦ sqrt(49) + 15 = 22
3√3                      ¦ 3 × sqrt(3) ≈ 5.196152423
sqrt(7)^2 - 7            ¦ sqrt(7)^2 − 7 = 0
fifth root of 243        ¦ root(243, 5) = 3
floor(ln(e^3))           ¦ floor(ln(e^3)) = 3
log 0.001                ¦ log10(0.001) = -3
log base 3 of 81         ¦ log(81, 3) = 4
log_5(125)               ¦ log(125, 5) = 3
sin 30                   ¦ sin(30 rad) ≈ -0.9880316241
sin(30 degrees)          ¦ sin(30°) = 0.5
cos(7pi/2)               ¦ cos(7 × π ÷ 2) = 0
arccos(0.5) in degrees   ¦ acos(0.5) = 60°
round(-2.5)              ¦ round(-2.5) = -3
round 2.675 to 2 places  ¦ round(2.675, 2) = 2.68
1234 to the nearest 50   ¦ nearest(1234, 50) = 1250
2/7 to 2 sig figs        ¦ sigfig(2 ÷ 7, 2) = 0.29
gcd(84, 36) + lcm(4, 6)  ¦ gcd(84, 36) + lcm(4, 6) = 24
stdev(1, 3, 5)           ¦ sample_stdev(1, 3, 5) = 2
hypot(5 m, 1200 cm)      ¦ hypot(5 m, 1200 cm) = 13 m
4000 to hex              ¦ 4000 = 0xfa0
1994 in roman numerals   ¦ 1994 = MCMXCIV
0.375 as a fraction      ¦ 0.375 = 3/8
42000 in scientific      ¦ 42000 = 4.2e4
"""
ENGLISH = """
15% of 80                                    ¦ 15% of 80 = 12
200 + 15%                                    ¦ 200 + 15% = 230
200 + 10% of 50                              ¦ 200 + 10% of 50 = 205
30% off $70                                  ¦ $70 − 30% = $49
18 is what percent of 72                     ¦ 18 ÷ 72 = 25%
what percentage of 40 is 5                   ¦ 5 ÷ 40 = 12.5%
$12/h * 7.5 h                                ¦ $12/h × 7.5 h = $90
100 dollars / 3                              ¦ $100 ÷ 3 ≈ $33.33
€2 + 50 cents                                ¦ €2 + 50 cents = €2.50
$1.5m / 4                                    ¦ $1500000 ÷ 4 = $375000
sixty-one times a hundred and two            ¦ 61 × 102 = 6222
add 15% to 80                                ¦ 80 + 15% = 92
subtract 8 from 30                           ¦ 30 − 8 = 22
Add 2 and 9, then multiply the result by 4   ¦ (2 + 9) × 4 = 44
90 plus 10, divided by 4                     ¦ (90 + 10) ÷ 4 = 25
3 to the fourth power                        ¦ 3^4 = 81
the average of 3, 4, and 11                  ¦ mean(3, 4, 11) = 6
half of 7 squared                            ¦ 1/2 × 7^2 = 24.5
"""
UNITS = """
5'7" in cm                       ¦ 5 ft 7 in = 170.18 cm
5 ft 7 in cm                     ¦ 5 ft 7 in = 170.18 cm
6ft2 in cm                       ¦ 6 ft 2 in = 187.96 cm
4 in in cm                       ¦ 4 in = 10.16 cm
254 mm in in                     ¦ 254 mm = 10 in
-40 F to C                       ¦ -40 °F = -40 °C
300K to C                        ¦ 300 K = 26.85 °C
10k in m                         ¦ 10 km = 10000 m
35 degrees c in degrees Fahrenheit ¦ 35 °C = 95 °F
30°C - 68°F                      ¦ 30 °C − 68 °F = 10 Δ°C
(30°C - 20°C) to °F              ¦ (30 °C − 20 °C) = 18 Δ°F
31 - 25 degrees                  ¦ 31 − 25° = 6°
7200 C to Ah                     ¦ 7200 C = 2 Ah
6 Mbit/s * 1.5 h to GB           ¦ 6 Mbit/s × 1.5 h = 4.05 GB
1 GB / 80 Mbps                   ¦ 1 GB ÷ 80 Mbit/s = 100 s
8 Kib to B                       ¦ 8 Kibit = 1024 B
16 oz to cups                    ¦ 16 US fl oz = 2 US cups
32 oz to lb                      ¦ 32 oz = 2 lb
3/4 cup to tbsp                  ¦ 3/4 US cup = 12 tbsp
2 UK pints to ml                 ¦ 2 imperial pt = 1136.5225 mL
2h 15m to min                    ¦ 2 h 15 min = 135 min
3 hours and 5 minutes in secs    ¦ 3 h 5 min = 11100 s
how many yards are in a mile     ¦ 1 mi = 1760 yd
3 kilos is how many grams        ¦ 3 kg = 3000 g
2 acres in sq ft                 ¦ 2 acres = 87120 ft²
8 furlongs to miles              ¦ 8 furlongs = 1 mi
3 m2 to cm²                      ¦ 3 m² = 30000 cm²
45 mph * 20 min                  ¦ 45 mi/h × 20 min = 15 mi
12 V * 3 A                       ¦ 12 V × 3 A = 36 W
3 kW * 2 h                       ¦ 3 kW × 2 h = 6 kW·h
5 L/100km to km/l                ¦ 5 L/100km = 20 km/L
1200 rpm to Hz                   ¦ 1200 turn/min = 20 Hz
sqrt(9 m^2)                      ¦ sqrt(9 m²) = 3 m
1 km / 250 m                     ¦ 1 km ÷ 250 m = 4
"""


@pytest.mark.parametrize(
    ("typed", "shown"), rows(ARITHMETIC + SEPARATORS[1:] + FUNCTIONS[1:] + ENGLISH[1:] + UNITS[1:])
)
def test_shows_the_reading_and_the_answer(typed, shown):
    assert evaluate(typed).text == shown


NO_SUMS = """
2 +                       ¦ ends too soon
(2 + 3                    ¦ ends too soon
2 3                       ¦ “3” is unexpected
__import__('os')          ¦ Cannot read
4 apples + 2 apples       ¦ “apples” is not a unit
1,2,3 + 1                 ¦ ambiguous
2x - 3                    ¦ no variables
max(1,000,900)            ¦ may group digits
3 dB + 3 dB               ¦ “dB” is not a unit
5 of 7                    ¦ needs a share
5 kg to m                 ¦ measure different things
2 km + 3                  ¦ measure different things
$5 + €3                   ¦ different currencies
3 in 2 ft                 ¦ operator is missing
9 am + 3 h                ¦ “am” is not a unit
"""
NO_VALUES = """
1/0                       ¦ Division by zero
5 mod 0                   ¦ Division by zero
1/sin(pi)                 ¦ Division by zero
sqrt(-4)                  ¦ not a real number
asin(2)                   ¦ not a real number
tan(90°)                  ¦ undefined
ln 0                      ¦ positive number
(-3)!                     ¦ no factorial
2.5 choose 2              ¦ whole number
sqrt(4, 9)                ¦ at most 1
pi as a fraction          ¦ no fraction
(1e200 + pi) - 1e200      ¦ too large
ans + 1                   ¦ no earlier result
"""


@pytest.mark.parametrize(("typed", "reason"), rows(NO_SUMS))
def test_says_why_a_text_is_no_sum(typed, reason):
    with pytest.raises(UnreadableError, match=reason):
        evaluate(typed)


@pytest.mark.parametrize(("typed", "reason"), rows(NO_VALUES))
def test_says_why_a_sum_has_no_value(typed, reason):
    with pytest.raises(ToolError, match=reason) as raised:
        evaluate(typed)
    assert not isinstance(raised.value, UnreadableError)


NUMBER_WORDS = """
Sixty times thirty-three                         ¦ 60 times 33
nine hundred ninety-nine thousand and one        ¦ 999001
two million three hundred thousand five hundred  ¦ 2300500
twelve hundred and fifty apples                  ¦ 1250 apples
between one hundred and two hundred              ¦ between 100 and 200
from a thousand and five thousand                ¦ from 1000 and 5000
three point one four, or point five              ¦ 3.14, or 0.5
2.5 million, half a billion and a dozen          ¦ 2500000, 500000000 and 12
two and a half million                           ¦ 2500000
a quarter of a million                           ¦ 250000
two thirds of 5 and a half                       ¦ 2/3 of 5.5
one two three                                    ¦ 1 2 3
"""


@pytest.mark.parametrize(("said", "written"), rows(NUMBER_WORDS))
def test_number_words_become_digits(said, written):
    assert words_to_digits(said) == written


@pytest.mark.parametrize(
    "text", ["which one is a cat", "the twenty-third of May", "someone often points", "5 quarters and 1,000.50", "half"]
)
def test_other_words_stay(text):
    assert words_to_digits(text) == text
