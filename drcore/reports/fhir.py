"""An entry as a FHIR R4 transaction. Each resource is put by its identifier, so it can go twice."""

from typing import Any
from uuid import NAMESPACE_OID, uuid5

from drcore.clinical.entries import EntryStatus, EyeFinding, Flag
from drcore.errors import JobError
from drcore.reports import codes
from drcore.reports.codes import Code
from drcore.reports.entry import Entry
from drcore.settings.destinations import Destination

Json = dict[str, Any]

_TERMS = "http://terminology.hl7.org/CodeSystem"
_RESULTS = f"{codes.OID}.2"


def transaction(entry: Entry, to: Destination) -> Json:
    shared = {
        "status": "entered-in-error" if entry.withdrawn else entry.status.value,
        "subject": _subject(entry, to),
        "effectiveDateTime": entry.report.counted_from.isoformat(),
        "issued": entry.made_at.isoformat(),
    }
    observations = [
        _put(entry, each.eye, shared | _observation(entry, each))
        for each in entry.findings
        if each.eye
    ]
    results = {"result": [{"reference": each["fullUrl"]} for each in observations]}
    report = _put(entry, "report", shared | _report(entry) | results)
    return {"resourceType": "Bundle", "type": "transaction", "entry": [*observations, report]}


def _put(entry: Entry, part: str, resource: Json) -> Json:
    """The identifier holds no patient data, because it goes into the server's log of addresses."""
    name, kind = f"{entry.report.reference}-{part}", resource["resourceType"]
    identifiers = [{"system": _RESULTS, "value": name}, *resource.get("identifier", ())]
    return {
        # Never the identifier too: a server rewrites this wherever it finds it.
        "fullUrl": uuid5(NAMESPACE_OID, f"{_RESULTS} {name}").urn,
        "resource": {"resourceType": kind} | resource | {"identifier": identifiers},
        "request": {"method": "PUT", "url": f"{kind}?identifier={_RESULTS}|{name}"},
    }


def _subject(entry: Entry, to: Destination) -> Json:
    who, system = entry.report.identity, to.identifier_system
    if isinstance(system, dict) and not (system := system.get(who.issuer)):
        raise JobError("identifier_system does not list this patient's issuer")
    identifier = _identifier("MR", entry.patient_id)
    identifier |= {"system": system} if system else {}
    identifier |= {"assigner": {"display": who.issuer}} if who.issuer else {}
    return {"type": "Patient", "identifier": identifier}


def _report(entry: Entry) -> Json:
    report, order = entry.report, entry.order
    made: Json = {
        "resourceType": "DiagnosticReport",
        "identifier": [_identifier("FILL", report.reference)],
        "category": [_concept(codes.IMAGING_REPORT)],
        "code": _concept(codes.SCREENING),
        "conclusion": "\n".join(entry.lines),
    }
    if order.accession:
        accession = _identifier("ACSN", order.accession)
        made["basedOn"] = [{"type": "ServiceRequest", "identifier": accession}]
    if order.study:
        study = {"system": "urn:dicom:uid", "value": f"urn:oid:{order.study}"}
        made["imagingStudy"] = [{"type": "ImagingStudy", "identifier": study}]
    if not entry.withdrawn:
        urgency = _concept(codes.of_urgency(report.assessment.urgency))
        made["conclusionCode"] = [urgency | {"text": report.assessment.words}]
    if report.reading and report.signed and not entry.withdrawn:
        made["resultsInterpreter"] = [{"display": report.reading.grader}]
    return made


def _observation(entry: Entry, finding: EyeFinding) -> Json:
    assert finding.eye
    made: Json = {
        "resourceType": "Observation",
        "category": [_term("observation-category", "imaging")],
        "code": _concept(codes.SEVERITY[finding.eye]),
    }
    if entry.status is EntryStatus.WITHDRAWN:
        return made
    value = {} if finding.grade is None else _concept(codes.of_grade(finding.grade))
    made["valueCodeableConcept"] = value | {"text": finding.words}
    made["interpretation"] = _interpretation(finding.flag)
    if entry.models:
        made["device"] = {"display": f"drscreen, model {entry.models}"}
    if finding.oedema:
        oedema = {"code": _concept(codes.OEDEMA), "valueCodeableConcept": _concept(codes.PRESENT)}
        made["component"] = [oedema]
    return made


def _interpretation(flag: Flag) -> list[Json]:
    return [_term("v3-ObservationInterpretation", flag.value)]


def _identifier(kind: str, value: str) -> Json:
    return {"type": _term("v2-0203", kind), "value": value}


def _term(system: str, code: str) -> Json:
    return {"coding": [{"system": f"{_TERMS}/{system}", "code": code}]}


def _concept(code: Code) -> Json:
    return {"coding": [{"system": code.scheme.system, "code": code.value, "display": code.meaning}]}
