import subprocess

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from drcore.errors import JobError
from drcore.store.database import Database
from drcore.store.tables import metadata
from tests.site import COMMAND


@pytest.mark.filterwarnings("ignore:.*expression-based index")
def test_the_migrations_make_the_tables(any_site):
    with any_site.database.read() as connection:
        differences = compare_metadata(MigrationContext.configure(connection), metadata)
    # SQLite does not report an index's direction, so PostgreSQL alone checks that one.
    assert [each for each in differences if "visit_by_urgency" not in str(each)] == []
    assert any_site.database.sqlite or differences == []


def test_processes_that_start_together_migrate_once(any_site):
    starts = [subprocess.Popen([*COMMAND, "status"], stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [each.wait() for each in starts] == [0, 0, 0]


def test_a_newer_database_is_left_alone(any_site):
    with any_site.database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(JobError, match="newer drscreen"):
        Database(any_site.settings)


def test_the_home_folder_is_private(site):
    site.home.chmod(0o755)
    Database(site.settings)
    assert site.home.stat().st_mode & 0o777 == 0o700


def test_a_shared_folder_such_as_tmp_is_not_made_a_home(site):
    site.home.chmod(0o1777)
    with pytest.raises(JobError, match="everyone shares it"):
        Database(site.settings)
