"""What people call the world's currencies."""

from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

from gofer.tools.names import fold

# Code | units | whose it is. A unit that several currencies share means the first one here.
_TABLE = """
USD | dollar, buck, greenback | us, usa, american, america, united states, united states of america
EUR | euro | european, eu, europe, eurozone, austria, belgium, bulgaria, croatia, cyprus, estonia, finland, france
EUR | euro | germany, greece, ireland, italy, latvia, lithuania, luxembourg, malta, netherlands, holland, portugal
EUR | euro | slovakia, slovenia, spain, french, german, greek, irish, italian, dutch, portuguese, spanish
GBP | pound, pound sterling, pounds sterling, sterling, quid | british, uk, gb, english, britain, great britain
GBP | pound, pound sterling, pounds sterling | united kingdom, england, scotland, scottish, wales
JPY | yen | japanese, japan
CNY | yuan, renminbi, rmb, yuan renminbi | chinese, china
INR | rupee | indian, india
CHF | franc | swiss, switzerland, liechtenstein
MXN | peso | mexican, mexico
KRW | won | south korean, korean, south korea, korea
RUB | ruble, rouble | russian, russia
TRY | lira, lire | turkish, turkey, turkiye
BRL | real, reais | brazilian, brazil
SEK | krona, kronor, crown | swedish, sweden
AED | dirham | uae, emirati, united arab emirates, emirates, dubai
SAR | riyal, rial | saudi, saudi arabian, saudi arabia
CAD | dollar, loonie | canadian, canada
AUD | dollar | australian, aussie, australia
NZD | dollar | new zealand, nz, kiwi
HKD | dollar | hong kong, hk
SGD | dollar | singapore, singaporean
TWD | dollar | new taiwan, taiwanese, taiwan
AFN | afghani | afghan, afghanistan
ALL | lek | albanian, albania
AMD | dram | armenian, armenia
AOA | kwanza | angolan, angola
ARS | peso | argentine, argentinian, argentinean, argentina
AWG | florin | aruban, aruba
AZN | manat | azerbaijani, azerbaijan
BAM | convertible mark, marka | bosnian, bosnia, bosnia and herzegovina
BBD | dollar | barbadian, barbados
BDT | taka | bangladeshi, bangladesh
BHD | dinar | bahraini, bahrain
BIF | franc | burundian, burundi
BMD | dollar | bermudian, bermuda
BND | dollar | brunei, bruneian
BOB | boliviano | bolivian, bolivia
BSD | dollar | bahamian, bahamas
BTN | ngultrum | bhutanese, bhutan
BWP | pula | botswana, botswanan
BYN | ruble, rouble | belarusian, belarus
BZD | dollar | belize, belizean
CDF | franc | congolese, democratic republic of the congo
CLP | peso | chilean, chile
COP | peso | colombian, colombia
CRC | colon, colones | costa rican, costa rica
CUP | peso | cuban, cuba
CVE | escudo | cape verdean, cape verde
CZK | koruna, koruny, crown | czech, czechia, czech republic
DJF | franc | djiboutian, djibouti
DKK | krone, kroner, krona, crown | danish, denmark
DOP | peso | dominican, dominican republic
DZD | dinar | algerian, algeria
EGP | pound | egyptian, egypt
ERN | nakfa | eritrean, eritrea
ETB | birr | ethiopian, ethiopia
FJD | dollar | fijian, fiji
GEL | lari | georgian, georgia
GHS | cedi | ghanaian, ghana
GIP | pound | gibraltar
GMD | dalasi | gambian, gambia
GNF | franc | guinean, guinea
GTQ | quetzal, quetzales | guatemalan, guatemala
GYD | dollar | guyanese, guyana
HNL | lempira | honduran, honduras
HTG | gourde | haitian, haiti
HUF | forint | hungarian, hungary
IDR | rupiah | indonesian, indonesia
ILS | shekel, new shekel, sheqel, nis | israeli, israel
IQD | dinar | iraqi, iraq
IRR | rial | iranian, iran
ISK | krona, kronur, crown | icelandic, iceland
JMD | dollar | jamaican, jamaica
JOD | dinar | jordanian, jordan
KES | shilling | kenyan, kenya
KGS | som | kyrgyz, kyrgyzstan
KHR | riel | cambodian, cambodia
KMF | franc | comorian, comoros
KPW | won | north korean, north korea
KWD | dinar | kuwaiti, kuwait
KYD | dollar | cayman islands, cayman
KZT | tenge | kazakhstani, kazakh, kazakhstan
LAK | kip | lao, laotian, laos
LBP | pound, lira | lebanese, lebanon
LKR | rupee | sri lankan, sri lanka
LRD | dollar | liberian, liberia
LSL | loti, maloti | lesotho
LYD | dinar | libyan, libya
MAD | dirham | moroccan, morocco
RON | leu, lei | romanian, romania
MDL | leu, lei | moldovan, moldova
MGA | ariary | malagasy, madagascar
MKD | denar | macedonian, north macedonia, macedonia
MMK | kyat | myanmar, burmese, burma
MNT | tugrik, togrog | mongolian, mongolia
MOP | pataca | macanese, macau, macao
MRU | ouguiya | mauritanian, mauritania
MUR | rupee | mauritian, mauritius
MVR | rufiyaa | maldivian, maldives
MWK | kwacha | malawian, malawi
MYR | ringgit | malaysian, malaysia
MZN | metical, meticais | mozambican, mozambique
NAD | dollar | namibian, namibia
NGN | naira | nigerian, nigeria
NIO | cordoba | nicaraguan, nicaragua
NOK | krone, kroner, krona, crown | norwegian, norway
NPR | rupee | nepalese, nepali, nepal
OMR | rial, riyal | omani, oman
PAB | balboa | panamanian, panama
PEN | sol, soles | peruvian, peru
PGK | kina | papua new guinean, papua new guinea
PHP | peso | philippine, filipino, philippines
PKR | rupee | pakistani, pakistan
PLN | zloty, złoty, zlotych | polish, poland
PYG | guarani | paraguayan, paraguay
QAR | riyal, rial | qatari, qatar
RSD | dinar | serbian, serbia
RWF | franc | rwandan, rwanda
SBD | dollar | solomon islands
SCR | rupee | seychellois, seychelles
SDG | pound | sudanese, sudan
SLE | leone | sierra leonean, sierra leone
SOS | shilling | somali, somalia
SRD | dollar | surinamese, suriname
SSP | pound | south sudanese, south sudan
STN | dobra | sao tome, sao tome and principe
SYP | pound, lira | syrian, syria
SZL | lilangeni, emalangeni | swazi, eswatini
THB | baht | thai, thailand
TJS | somoni | tajik, tajikistan
TMT | manat | turkmen, turkmenistan
TND | dinar | tunisian, tunisia
TOP | paanga | tongan, tonga
TTD | dollar | trinidad and tobago, trinidadian, trinidad
TZS | shilling | tanzanian, tanzania
UAH | hryvnia, hryvna | ukrainian, ukraine
UGX | shilling | ugandan, uganda
UYU | peso | uruguayan, uruguay
UZS | som | uzbek, uzbekistan
VES | bolivar, bolivares | venezuelan, venezuela
VND | dong | vietnamese, vietnam
VUV | vatu | vanuatu
WST | tala | samoan, samoa
XAF | cfa franc, franc | central african, cameroon, chad, gabon
XCD | dollar | east caribbean, eastern caribbean, antigua, dominica, grenada, saint lucia
XOF | cfa franc, franc | west african, benin, burkina faso, ivory coast, mali, niger, senegal, togo
XPF | cfp franc, franc | polynesian, french polynesia, new caledonia
YER | rial, riyal | yemeni, yemen
ZAR | rand | south african, south africa
ZMW | kwacha | zambian, zambia
ZWG | zig | zimbabwean, zimbabwe
"""
# No one currency is the usual meaning of these.
_SHARED_UNITS = ("cfa franc", "crown", "dinar", "krone", "kroner", "kwacha", "rial", "shilling", "som")
_SIGNS = {
    "$": "USD", "us$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₩": "KRW", "₽": "RUB", "₺": "TRY",
    "₪": "ILS", "₫": "VND", "฿": "THB", "₦": "NGN", "₱": "PHP", "₴": "UAH", "৳": "BDT", "zł": "PLN", "r$": "BRL",
    "c$": "CAD", "ca$": "CAD", "a$": "AUD", "au$": "AUD", "nz$": "NZD", "hk$": "HKD", "s$": "SGD", "mx$": "MXN",
}  # fmt: skip


class _Currency(NamedTuple):
    code: str
    units: list[str]
    owners: list[str]


def currency_code(name: str, *, countries: bool = True) -> str | None:
    """The ISO code for "usd", "€", "yen", "Canadian dollars" or "Japan"; None if there is no one such currency.

    With `countries=False` a country or nationality alone is no currency. Some codes and units are also ordinary
    words in lower case: "all", "cup", "try", "pound", "real", "won".
    """
    wanted = fold(name).removeprefix("the ")
    if code := _names().get(wanted):
        return code
    owner = wanted.removeprefix("currency of ").removeprefix("the ").removesuffix(" currency").removesuffix(" money")
    return _owners().get(owner) if countries else None


def currency_of(owner: str, unit: str) -> str | None:
    """The code for "Chilean" and "pesos", also where the first has a slip in it."""
    owners = get_close_matches(fold(owner), _owners(), cutoff=0.85) if len(owner) > 4 else []
    return next(filter(None, (currency_code(f"{each} {unit}") for each in owners)), None)


def currencies_called(unit: str) -> list[str]:
    """The codes that a bare unit such as "dinars" could mean."""
    wanted = {fold(unit), fold(unit).removesuffix("s")}
    return list(dict.fromkeys(each.code for each in _currencies() if wanted & set(each.units)))


@cache
def _currencies() -> list[_Currency]:
    rows = (line.split(" | ") for line in _TABLE.strip().splitlines())
    return [_Currency(code, units.split(", "), owners.split(", ")) for code, units, owners in rows]


@cache
def _owners() -> dict[str, str]:
    return {owner: each.code for each in _currencies() for owner in each.owners}


@cache
def _names() -> dict[str, str]:
    names = dict(_SIGNS)
    for code, units, owners in _currencies():
        names[code.lower()] = code
        for unit in units:
            for spelling in (unit, f"{unit}s"):
                if unit not in _SHARED_UNITS:
                    names.setdefault(spelling, code)
                names |= {f"{owner} {spelling}": code for owner in (*owners, code.lower())}
    return names
