import pytest
from django.db import connection

from annotate.locks import write_transaction
from annotate.sql import rows

NORMAL, FULL = [(1,)], [(2,)]


def test_a_save_waits_for_the_disk_even_after_a_claim_that_failed(transactional_db):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL waits for the disk in every transaction.")
    with pytest.raises(KeyError), write_transaction(durable=False):
        assert rows("PRAGMA synchronous") == NORMAL
        raise KeyError
    with write_transaction():
        assert rows("PRAGMA synchronous") == FULL
