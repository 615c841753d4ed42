import pytest

from drcore.accounts import logins
from tests.pictures import SICK
from tests.site import PASSWORD

CLINICS = (
    '[[clinics]]\nname = "North"\nfolders = "north"\n[[clinics]]\nname = "South"\nfolders = "south"'
)


@pytest.fixture
def clinics(any_site):
    any_site.configure(CLINICS)
    any_site.visit("NORTH1", 0, SICK, folder="north", PatientName="<b>Lovelace^Ada")
    any_site.visit("NORTH2", 2, folder="north")
    any_site.visit("SOUTH1", 4, folder="south")
    any_site.screen()
    for name, clinic in (("grader", None), ("south", "South")):
        logins.add(any_site.database, any_site.settings, name, PASSWORD, clinic, "test")
    return any_site
