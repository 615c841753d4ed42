"""An entry as an HL7 2.5.1 ORU^R01 message."""

from collections.abc import Iterator, Mapping
from textwrap import wrap

from drcore.clinical.entries import EntryStatus
from drcore.reports import codes
from drcore.reports.codes import Code
from drcore.reports.entry import Entry
from drcore.settings.destinations import Destination

_ESCAPES = str.maketrans({"\\": "\\E\\", "|": "\\F\\", "^": "\\S\\", "&": "\\T\\", "~": "\\R\\"})
# For OBR-25 and OBX-11. OBR has no word for a result that was wrong, and its X cancels the order.
_STATUS = {
    EntryStatus.PRELIMINARY: ("P", "P"),
    EntryStatus.FINAL: ("F", "F"),
    EntryStatus.CORRECTED: ("C", "C"),
    EntryStatus.WITHDRAWN: ("C", "W"),
}
_LONGEST_LINE = 120  # some receivers cut any text at 199 characters
_Fields = Mapping[int, str]


def control_id(entry: Entry) -> str:
    return entry.token[:20]


def oru(entry: Entry, to: Destination) -> bytes:
    segments = [
        _segment("MSH", _header(entry, to), first=2),
        _segment("PID", _patient(entry, to)),
        _segment("OBR", _request(entry)),
    ]
    for number, observation in enumerate(_observations(entry), start=1):
        fields = {1: str(number), 11: _STATUS[entry.status][1], 14: _day(entry), **observation}
        segments.append(_segment("OBX", fields))
    return "".join(segments).encode()


def _header(entry: Entry, to: Destination) -> _Fields:
    names = (
        *(to.sending_application, to.sending_facility),
        *(to.receiving_application, to.receiving_facility),
    )
    return {
        2: "^~\\&",
        # A setting may have components, as in NAME^1.2.3^ISO.
        **{at: _components(*name.split("^")) for at, name in enumerate(names, start=3)},
        7: _moment(entry),
        9: "ORU^R01^ORU_R01",
        10: control_id(entry),
        11: "P",
        12: "2.5.1",
        18: "UNICODE UTF-8",
    }


def _patient(entry: Entry, to: Destination) -> _Fields:
    who = entry.report.identity
    family, given, middle, prefix, suffix = (*entry.name, "", "", "", "")[:5]
    return {
        1: "1",
        3: _components(entry.patient_id, "", "", who.issuer or to.assigning_authority, "MR"),
        # The field is required. Its last component then says that the name is unspecified.
        5: _components(family, given, middle, suffix, prefix) or "^^^^^^U",
        7: f"{who.birth_date:%Y%m%d}" if who.birth_date else "",
        8: sex if (sex := entry.order.facts.sex) in ("F", "M", "O") else "",
    }


def _request(entry: Entry) -> _Fields:
    report, accession = entry.report, _text(entry.order.accession)
    signer = report.reading.grader if report.reading and report.signed else ""
    return {
        1: "1",
        2: accession,
        3: _components(report.reference, "DRSCREEN"),
        4: _coded(codes.SCREENING),
        7: _day(entry),
        18: accession,
        22: _moment(entry),
        25: _STATUS[entry.status][0],
        32: f"&{_text(signer)}" if signer and not entry.withdrawn else "",
    }


def _observations(entry: Entry) -> Iterator[_Fields]:
    """Always the same ones, since a record keeps any that a correction does not mention."""

    def coded(question: Code, answer: str, flag: str, part: str = "") -> _Fields:
        said = {} if entry.withdrawn else {5: answer, 8: flag}
        return {2: "CWE", 3: _coded(question), 4: part, **said}

    assessment = entry.report.assessment
    urgency = codes.of_urgency(assessment.urgency)._replace(meaning=assessment.words)
    yield coded(codes.URGENCY, _coded(urgency), entry.flag)
    for each in entry.findings:
        if each.eye:
            grade = _components("", each.words)
            grade = grade if each.grade is None else _coded(codes.of_grade(each.grade))
            yield coded(codes.SEVERITY[each.eye], grade, each.flag)
            oedema = (_coded(codes.PRESENT), each.flag) if each.oedema else ("^Not reported", "")
            yield coded(codes.OEDEMA, *oedema, each.eye)
    lines = (part for line in entry.lines for part in wrap(line, _LONGEST_LINE))
    yield {2: "TX", 3: _coded(codes.IMAGING_REPORT), 5: "~".join(map(_text, lines))}


def _segment(name: str, fields: _Fields, first: int = 1) -> str:
    values = (fields.get(at, "") for at in range(first, max(fields) + 1))
    return "|".join([name, *values]).rstrip("|") + "\r"


def _text(text: str) -> str:
    """A control character would end the segment, or the whole message."""
    return "".join(each if each.isprintable() else " " for each in text).translate(_ESCAPES)


def _components(*texts: str) -> str:
    return "^".join(map(_text, texts)).rstrip("^")


def _coded(code: Code) -> str:
    return _components(code.value, code.meaning, code.scheme.designator)


def _day(entry: Entry) -> str:
    return f"{entry.report.counted_from:%Y%m%d}"


def _moment(entry: Entry) -> str:
    return f"{entry.made_at:%Y%m%d%H%M%S%z}"
