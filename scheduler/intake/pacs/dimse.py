"""DICOM query and retrieve, in the Study Root model: C-FIND, with C-GET or C-MOVE."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack

from pydicom import DataElement, Dataset, config, uid
from pydicom.datadict import dictionary_VR
from pynetdicom import build_context, build_role, evt
from pynetdicom.association import Association

from drcore.imaging.dicom import STILL_PHOTOGRAPHS, text_of
from drcore.settings import Settings
from drcore.settings.archives import PacsArchive
from scheduler.intake import moves
from scheduler.intake.pacs.client import MOST_ROWS, Answer, Keep, Level, Row
from scheduler.intake.receiver import listening_if_free
from scheduler.peers import PeerError
from scheduler.peers.dicom import associate

FIND, MOVE, GET = (uid.UID(f"1.2.840.10008.5.1.4.1.2.2.{number}") for number in (1, 2, 3))
# Each needs a context of its own, or the PACS transcodes to the one that it chose.
SYNTAXES = (
    *(uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian, uid.ExplicitVRBigEndian),
    *(uid.DeflatedExplicitVRLittleEndian, uid.RLELossless),
    *(uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1),
    *(uid.JPEGLSLossless, uid.JPEGLSNearLossless, uid.JPEG2000Lossless, uid.JPEG2000),
    *(uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K),
)
_PENDING = (0xFF00, 0xFF01)
_UNKNOWN_DESTINATION = 0xA801


class DimseClient:
    def __init__(self, archive: PacsArchive, settings: Settings) -> None:
        self.archive, self.settings, self.title = archive, settings, settings.receiver.ae_title
        self._open = ExitStack()
        self._association: Association | None = None
        self._keep: Keep = lambda data: None
        self._failure: Exception | None = None

    def find(self, level: Level, match: Mapping[str, str], returned: Sequence[str]) -> Answer:
        association = self._associated(FIND)
        rows: list[Row] = []
        query = _identifier(level, dict.fromkeys(returned, "") | dict(match))
        for status, found in association.send_c_find(query, FIND):
            if (code := self._code(status, "C-FIND")) not in _PENDING:
                refusal = f"status {code:04X}" if code else ""
                return Answer(rows, cut=bool(code), refusal=refusal)
            rows.append({name: _value(found, name) for name in returned})
            if len(rows) == MOST_ROWS:
                break
        association.abort()  # few servers act on a C-CANCEL before they have sent everything
        return Answer(rows, cut=True)

    def fetch(self, study: str, series: str, instances: Sequence[str], keep: Keep) -> str:
        keys: dict[str, object] = {"StudyInstanceUID": study}
        if series:
            keys |= {"SeriesInstanceUID": series, "SOPInstanceUID": list(instances)}
        query = _identifier(Level.IMAGE if series else Level.STUDY, keys)
        if self.archive.retrieve == "move":
            return self._move(study, query, keep)
        self._keep, self._failure = keep, None
        outcome = self._outcome(self._associated(GET).send_c_get(query, GET), "C-GET")
        if self._failure:
            raise self._failure
        return outcome

    def close(self) -> None:
        self._association = None
        self._open.close()

    def _move(self, study: str, query: Dataset, keep: Keep) -> str:
        with moves.awaiting(self.settings.spool_folder, study, keep):
            answers = self._associated(MOVE).send_c_move(query, self.title, MOVE)
            return self._outcome(answers, "C-MOVE")

    def _outcome(self, answers: Iterable[tuple[Dataset, object]], request: str) -> str:
        *_, code = (self._code(status, request) for status, _ in answers)
        if code == _UNKNOWN_DESTINATION:
            raise PeerError(
                f"{self.archive.dicom} does not know {self.title}. It must list that title as a "
                f"destination, at this machine and port {self.settings.receiver.port}."
            )
        return f"status {code:04X}" if code else ""

    def _code(self, status: Dataset, request: str) -> int:
        if "Status" not in status:
            self.close()
            raise PeerError(
                f"{self.archive.dicom} broke off a {request} or did not answer it in time. If that "
                f"goes on, check that it allows {request} for {self.title} from this machine."
            )
        return int(status.Status)

    def _associated(self, service: uid.UID) -> Association:
        if not (self._association and self._association.is_established):
            self.close()
            self._association = self._associate()
        if all(each.abstract_syntax != service for each in self._association.accepted_contexts):
            hint = ' If it has only C-MOVE, set retrieve = "move".' * (service == GET)
            raise PeerError(f"{self.archive.dicom} does not offer {service.name}.{hint}")
        return self._association

    def _associate(self) -> Association:
        if self.archive.retrieve == "move":
            contexts = [build_context(FIND), build_context(MOVE)]
            association = self._open.enter_context(associate(self.archive, self.title, contexts))
            self._open.enter_context(listening_if_free(self.settings))
            return association
        stored = [build_context(kind, syntax) for kind in STILL_PHOTOGRAPHS for syntax in SYNTAXES]
        return self._open.enter_context(
            associate(
                self.archive,
                self.title,
                [build_context(FIND), build_context(GET), *stored],
                ext_neg=[build_role(kind, scp_role=True) for kind in STILL_PHOTOGRAPHS],
                evt_handlers=[(evt.EVT_C_STORE, self._store)],
            )
        )

    def _store(self, event: evt.Event) -> int:
        try:
            self._keep(event.encoded_dataset())
        except Exception as error:  # pynetdicom would swallow it, and a full disk must be told
            self._failure = error
            return 0xA700
        return 0


def _identifier(level: Level, keys: Mapping[str, object]) -> Dataset:
    query = Dataset()
    query.QueryRetrieveLevel = level.value
    if not str(keys).isascii():
        query.SpecificCharacterSet = "ISO_IR 192"
    for name, value in keys.items():
        # Unchecked, because a camera's faulty UID must be asked for just as it is.
        query.add(DataElement(name, dictionary_VR(name), value, validation_mode=config.IGNORE))
    return query


def _value(found: Dataset | None, keyword: str) -> str:
    try:
        return text_of(found, keyword) if found else ""
    except Exception:  # pydicom raises many kinds, and one bad value must not stop the sweep
        return ""
