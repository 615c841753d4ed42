"""The structured report (TID 1500), and the rejection note (IHE IOCM) that withdraws a result."""

from highdicom import ko, sr
from pydicom import Dataset
from pydicom.sr.codedict import codes as standard
from pydicom.sr.coding import Code as DicomCode

from drcore.clinical.entries import EyeFinding
from drcore.clinical.identity import Eye
from drcore.imaging.own import MANUFACTURER, own_uid
from drcore.reports import codes
from drcore.reports.codes import Code, Scheme
from drcore.reports.dicom.parts import (
    RESULT,
    Part,
    named,
    person_name,
    plain,
    replaced,
    stamped,
    stub,
)
from drcore.reports.entry import Entry

_DCM, _SCT = standard.DCM, standard.SCT
_CONTAINS = sr.RelationshipTypeValues.CONTAINS
_SIDES = {Eye.RIGHT: _SCT.Right, Eye.LEFT: _SCT.Left}


def structured_report(entry: Entry) -> Dataset:
    own = named(entry, entry.token, Part.REPORT)
    photographs = [
        stub(each.study, each.series, each.instance, each.sop_class)
        for each in entry.order.instances
    ]
    signature = entry.report.reading if entry.report.signed else None
    made = sr.ComprehensiveSR(
        # The first gives the study. Only those that the content refers to are kept.
        evidence=[own, *photographs],
        content=_content(entry)[0],
        series_instance_uid=own.SeriesInstanceUID,
        series_number=1,
        sop_instance_uid=own.SOPInstanceUID,
        instance_number=1,
        is_complete=True,
        is_final=bool(signature),
        is_verified=bool(signature),
        verifying_observer_name=person_name(signature.grader) if signature else None,
        verifying_organization=plain(entry.letterhead.site_name or codes.SCREENING.meaning, 64),
        previous_versions=replaced(entry, Part.REPORT) or None,
        performed_procedure_codes=[_code(codes.SCREENING)],
    )
    _drop_evidence(made, own)
    if signature:
        made.VerifyingObserverSequence[0].VerificationDateTime = f"{signature.signed_on:%Y%m%d}"
    scheme = Dataset()
    scheme.CodingSchemeDesignator, scheme.CodingSchemeName = Scheme.OURS.designator, MANUFACTURER
    made.CodingSchemeIdentificationSequence = [scheme]
    return stamped(made, entry, Part.REPORT)


def rejection_note(entry: Entry) -> Dataset:
    """It names only drscreen's own objects, never the photographs."""
    own = named(entry, entry.token, Part.REJECTION)
    rejected = [each for part in RESULT for each in replaced(entry, part)]
    content = ko.KeyObjectSelection(
        document_title=_DCM.RejectedForPatientSafetyReasons,
        referenced_objects=rejected,
        description=" ".join(entry.lines),
    )
    for item, each in zip(content[0].ContentSequence[-len(rejected) :], rejected, strict=True):
        # highdicom takes only an object with rows and columns for an image.
        item.ValueType = "IMAGE" if each.SOPClassUID == Part.CAPTURE.sop_class else "COMPOSITE"
    made = ko.KeyObjectSelectionDocument(
        evidence=rejected,
        content=content,
        series_instance_uid=own.SeriesInstanceUID,
        series_number=1,
        sop_instance_uid=own.SOPInstanceUID,
        instance_number=1,
    )
    return stamped(made, entry, Part.REJECTION)


def _content(entry: Entry) -> sr.MeasurementReport:
    device = sr.DeviceObserverIdentifyingAttributes(uid=own_uid("device"), name=MANUFACTURER)
    observer = sr.ObserverContext(observer_type=_DCM.Device, observer_identifying_attributes=device)
    report = sr.MeasurementReport(
        observation_context=sr.ObservationContext(observer_device_context=observer),
        procedure_reported=_code(codes.SCREENING),
        imaging_measurements=[_eye(entry, each) for each in entry.findings],
    )
    urgency = _code(codes.of_urgency(entry.report.assessment.urgency))
    overall = sr.ContainerContentItem(
        DicomCode("C0034375", "UMLS", "Qualitative Evaluations"),
        is_content_continuous=False,
        relationship_type=_CONTAINS,
    )
    overall.ContentSequence = sr.ContentSequence(
        [
            sr.CodeContentItem(_code(codes.URGENCY), urgency, _CONTAINS),
            sr.TextContentItem(_DCM.Conclusion, "\r\n".join(entry.lines), _CONTAINS),
        ]
    )
    report[0].ContentSequence.append(overall)
    return report


def _eye(entry: Entry, finding: EyeFinding) -> sr.MeasurementsAndQualitativeEvaluations:
    evaluations = []
    if finding.eye and finding.grade is not None:
        evaluations.append((codes.SEVERITY[finding.eye], codes.of_grade(finding.grade)))
    if finding.oedema:
        evaluations.append((codes.OEDEMA, codes.PRESENT))
    name = f"{finding.eye or 'unmarked'} eye"
    group = sr.MeasurementsAndQualitativeEvaluations(
        tracking_identifier=sr.TrackingIdentifier(own_uid(entry.report.reference, name), name),
        algorithm_id=sr.AlgorithmIdentification(MANUFACTURER, entry.models or "none"),
        finding_sites=[
            sr.FindingSite(_SCT.Eye, laterality=_SIDES[finding.eye] if finding.eye else None)
        ],
        qualitative_evaluations=[
            sr.QualitativeEvaluation(_code(question), _code(answer))
            for question, answer in evaluations
        ],
        source_images=[
            sr.SourceImageForMeasurementGroup(
                each.sop_class, each.instance, [each.frame] if each.frame else None
            )
            for each in entry.order.instances
            if each.eye == finding.eye
        ],
    )
    group[0].ContentSequence.append(sr.TextContentItem(_DCM.Finding, finding.words, _CONTAINS))
    return group


def _drop_evidence(made: Dataset, own: Dataset) -> None:
    """highdicom needs some evidence, and a JPEG is none, so the report stood in for its own."""
    for keyword in ("CurrentRequestedProcedureEvidenceSequence", "PertinentOtherEvidenceSequence"):
        studies = list(made.get(keyword, ()))
        for study in studies:
            study.ReferencedSeriesSequence = [
                each
                for each in study.ReferencedSeriesSequence
                if each.SeriesInstanceUID != own.SeriesInstanceUID
            ]
        made.pop(keyword, None)
        if kept := [each for each in studies if each.ReferencedSeriesSequence]:
            setattr(made, keyword, kept)


def _code(code: Code) -> DicomCode:
    return DicomCode(code.value, code.scheme.designator, code.meaning)
