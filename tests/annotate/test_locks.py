import pytest
from django.db import connection

from annotate.locks import claiming, write_transaction
from annotate.sql import rows


def waits_for_the_disk():
    if connection.vendor == "sqlite":
        return rows("PRAGMA synchronous") == [(2,)]
    return rows("SHOW synchronous_commit") == [("on",)]


def test_a_save_waits_for_the_disk_even_after_a_claim_that_failed(transactional_db):
    with pytest.raises(KeyError), claiming():
        assert waits_for_the_disk() == (connection.vendor != "sqlite")  # only SQLite's claims do without
        raise KeyError
    with write_transaction():
        assert waits_for_the_disk()
