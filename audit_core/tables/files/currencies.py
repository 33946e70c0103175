"""The currency that stands before or after an amount."""

import pyarrow as pa
import pyarrow.compute as pc

# Unicode knows the signs. Letters need a list, because CHF 120 is an amount and INV 120 is not.
_ISO_CODES = (
    "AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD CAD CDF CHF "
    "CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK "
    "HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL "
    "MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON "
    "RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SVC SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH "
    "UGX USD UYU UZS VES VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG"
)
_ABBREVIATIONS = "RMB NIS kr Kr Dkr Nkr Skr zł Kč Ft lei Fr SFr Rs Rp KSh Ksh Tk Bs Gs S/ руб грн лв дин 円 元 원"
_ONLY_IF_APART = "R RM TL"  # R 120 is an amount, and R120 an identifier
_SPACE = r"[\s\p{Zs}]"
_CURRENCY = rf"[A-Z]{{0,3}}\p{{Sc}}[A-Z]{{0,3}}|(?:{'|'.join(f'{_ISO_CODES} {_ABBREVIATIONS}'.split())})\.?"
_SHORT = "|".join(_ONLY_IF_APART.split())
_SIGN = r"[-+−–(]?"
_DIGITS = r"(?:(?:0|[1-9][\d\s\p{Zs}'’]*)(?:[.,][\d.,]*[-–—]*)?|[.,]\d+)"  # PEN007 is an identifier
_GROUPED = r"\d+[.,][\d.,]+"
# A spreadsheet's accounting format writes zero as a dash beside the currency.
_ACCOUNTING_ZERO = rf"^(?:({_CURRENCY}|{_SHORT}){_SPACE}*[-–—]|[-–—]{_SPACE}*({_CURRENCY}|{_SHORT}))$"
_FORMS = (
    rf"^(?P<start>{_SIGN})(?P<currency>{_CURRENCY}){_SPACE}*(?P<amount>{_SIGN}{_DIGITS}[-)]?)(?P<end>)$",
    rf"^(?P<start>{_SIGN})(?P<currency>{_SHORT})(?P<amount>{_SPACE}+{_SIGN}{_DIGITS}|{_GROUPED})(?P<end>[-)]?)$",
    rf"^(?P<start>{_SIGN})(?P<amount>{_DIGITS}[-)]?){_SPACE}*(?P<currency>{_CURRENCY}|{_SHORT})(?P<end>\)?)$",
)


def split_currency(text: pa.ChunkedArray) -> tuple[pa.ChunkedArray, set[str]]:
    """Each cell without its currency, and the currencies that were found. Other cells stay as they are."""
    currencies: set[str] = set()
    if not pc.any(pc.match_substring_regex(text, r"[\pL\p{Sc}]")).as_py():
        return text, currencies
    text = pc.replace_substring_regex(text, _ACCOUNTING_ZERO, r"\1\2 0")
    for form in _FORMS:
        parts = pc.extract_regex(text, form)
        start, amount, end, currency = (pc.struct_field(parts, name) for name in ("start", "amount", "end", "currency"))
        currencies |= {each.rstrip(".").casefold() for each in currency.drop_null().unique().to_pylist()}
        text = pc.coalesce(pc.binary_join_element_wise(start, pc.utf8_trim_whitespace(amount), end, ""), text)
    return text, currencies


def without_currency(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Drop a column's one currency. Amounts in several cannot be compared, so they stay text."""
    amounts, currencies = split_currency(text)
    return amounts if len(currencies) == 1 else text
