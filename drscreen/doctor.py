"""`drscreen doctor`: tries each part of an installation for real."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial

from drcore.archives.naming import Naming
from drcore.archives.paths import is_mounted
from drcore.errors import JobError
from drcore.model.bundle import open_bundle
from drcore.model.runtime import best_device, has_gpu_driver, process_count
from drcore.monitoring.processes import is_here
from drcore.settings import Settings, load_settings
from drcore.settings.archives import AnyArchive, PacsArchive
from drcore.settings.destinations import Destination
from drcore.settings.peers import is_loopback
from drcore.site import model as site_model
from drcore.site.home import open_site
from drcore.store.site import live
from scheduler.delivery.mail import relay
from scheduler.delivery.results.link import link_to
from scheduler.intake.walk import check_root

_LEAST_FREE = 1e9  # bytes


def examine() -> Iterator[tuple[str, bool, str]]:
    try:
        settings = load_settings()
    except JobError as error:
        yield "settings", False, str(error)
        return
    yield "settings", True, f"the home folder is {settings.home}"
    checks: list[tuple[str, Callable[[Settings], str], str]] = [
        ("model", _model, ""),
        ("decoders", _decoders, "Reinstall imagecodecs and pillow."),
        ("gpu", _gpu, 'In the checkout, run: pip install ".[gpu]"'),
        ("database", _database, ""),
        ("broker", _broker, "Check DRSCREEN_BROKER_URL, and that Redis is running."),
        *((f"archive {each.name}", partial(_archive, each), "") for each in settings.archives),
        *([("receiver", _receiver, "")] if settings.receiver.listens else []),
        ("mail", _mail, "Check the DRSCREEN_MAIL__ settings; a private certificate needs ca_file."),
        *((each.route.subject, partial(_destination, each), "") for each in settings.destinations),
    ]
    for name, check, fix in checks:
        try:
            yield name, True, check(settings)
        except JobError as error:
            yield name, False, f"{error} {fix}".strip()


def _model(settings: Settings) -> str:
    from drcore.model.screener import Screener

    bundle = open_bundle(settings.model)
    Screener(bundle, best_device()).check()
    return f"{bundle.version} loads and grades"


def _decoders(_: Settings) -> str:
    import imagecodecs
    from PIL import features

    found = {
        "JPEG": features.check("jpg"),
        "JPEG Lossless": imagecodecs.JPEG8.available,
        "JPEG-LS": imagecodecs.JPEGLS.available,
        "JPEG 2000": imagecodecs.JPEG2K.available and features.check("jpg_2000"),
        "WebP": features.check("webp"),
        "AVIF": features.check("avif"),
    }
    if missing := [name for name, available in found.items() if not available]:
        raise JobError(f"Nothing here reads {', '.join(missing)}.")
    return ", ".join(found)


def _gpu(settings: Settings) -> str:
    if best_device() == "cuda":
        return "CUDA"
    if has_gpu_driver():
        raise JobError("There is an NVIDIA driver, but torch is missing or cannot use it.")
    return f"none, so screening uses {settings.workers or process_count('cpu')} CPU processes"


def _database(settings: Settings) -> str:
    site = open_site(settings)
    site_model.current(site.database, settings)
    kind = site.database.url.get_backend_name()
    if not site.at_home:
        return f"{kind}, up to date; this machine keeps none of the site's reports"
    if (free := shutil.disk_usage(settings.home).free) < _LEAST_FREE:
        raise JobError(f"Only {free / 1e6:.0f} MB is free under {settings.home}. Make room.")
    return f"{kind}, up to date"


def _broker(settings: Settings) -> str:
    if not settings.broker_url:
        return "none, so workers are local"
    from worker.broker import celery_app, send_wake_ups

    send_wake_ups(celery_app(settings), 1)
    return "Redis takes a wake-up"


def _archive(archive: AnyArchive, settings: Settings) -> str:
    if isinstance(archive, PacsArchive):
        from scheduler.intake.pacs.survey import try_out

        return try_out(settings, archive)
    check_root(archive.path, settings.home)
    if not is_mounted(archive.path):
        raise JobError(f"{archive.path} is empty. Is the share mounted?")
    Naming(archive.naming)
    return f"{archive.path} can be read"


def _receiver(settings: Settings) -> str:
    from scheduler.intake.receiver import Listener, PortTaken

    listener, receiver = Listener(settings), settings.receiver
    listener.check()
    try:
        with listener:
            state = f"`drscreen watch` can listen on {listener.address}"
    except PortTaken:
        with open_site(settings).database.read() as connection:
            if not any(is_here(each.process_id) for each in live(connection, "watcher")):
                raise
        state = f"{listener.address} is taken, and `drscreen watch` is running here"
    callers = ", ".join(sorted({*receiver.senders, *settings.moves_from}))
    reach = '; other machines need host = "0.0.0.0"' * is_loopback(receiver.host)
    return f"{state}; {callers} must call it {receiver.ae_title}{reach}"


def _mail(settings: Settings) -> str:
    if not settings.mail.host:
        return "off"
    if not settings.mail.fallback_to and not any(clinic.to for clinic in settings.clinics):
        raise JobError("There is no clinic address and no fallback_to, so nothing can be sent.")
    with relay.session(settings.mail):
        return f"{settings.mail.host} answers, with {relay.tls_for(settings.mail) or 'no'} TLS"


def _destination(to: Destination, settings: Settings) -> str:
    said = link_to(to, settings).check()
    if to.route.standard == "dicom":
        from drcore.reports.dicom.document import why_no_pdf

        said += f"; it gets no PDF, because {why}" if (why := why_no_pdf()) else ""
    return said
