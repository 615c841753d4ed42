from dataclasses import replace

from sqlalchemy import select, update

from drcore.store.tables import file
from scheduler.intake.headers import complete_headers
from tests.orthanc import photograph


def test_old_files_get_their_uids_and_nothing_is_decided_again(any_site):
    site = any_site
    for n, name in enumerate(["kept.dcm", "changed.dcm"]):
        site.put(name, photograph(n, side="RL"[n], AccessionNumber="A77"))
    site.screen()
    with site.database.write() as connection:
        for key, header in connection.execute(select(file.c.id, file.c.header)).all():
            short = replace(header, series="", instance="", accession="")
            this = update(file).where(file.c.id == key)
            connection.execute(this.values(header=short, short_header=True))
    site.put("changed.dcm", photograph(9, "OTHER", AccessionNumber="B88"))
    away = site.archive.rename(site.folder / "unmounted")
    complete_headers(site.opened(), lambda: False)
    away.rename(site.archive)
    complete_headers(site.opened(), lambda: False)
    site.collect()
    found = {path: (row["accession"], row["instance_uid"]) for path, row in site.images().items()}
    assert found == {"kept.dcm": ("A77", "1.2.4.0"), "changed.dcm": ("", "")}
    assert [visit["version"] for visit in site.visits()] == ["1"]
