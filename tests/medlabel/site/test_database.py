import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from medlabel.site.database import migrate


def test_a_database_that_a_later_release_has_migrated_is_refused(db):
    MigrationRecorder(connection).record_applied("sessions", "9999_later")
    migrate()
    MigrationRecorder(connection).record_applied("annotate", "9999_later")
    with pytest.raises(ImproperlyConfigured, match="later medlabel"):
        migrate()
