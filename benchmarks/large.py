"""Grows a database by repeating one real visit's rows, with two photographs a visit."""

from sqlalchemy import text

from drcore.store import tables


def grow(database, photographs):
    """A tenth of the visits are referrals, a third look-back, and most referrals are finished."""
    sqlite = database.sqlite
    day = "date('now', -({}) || ' days')" if sqlite else "current_date - CAST({} AS integer)"
    key = "CAST('k' || n AS BLOB)" if sqlite else "CAST('k' || n AS bytea)"
    copies = {
        tables.photograph: (1, {"digest": "'d' || n", "preview": "''"}),
        tables.result: (1, {"id": "n", "digest": "'d' || n", "heatmap": "''"}),
        tables.patient: (2, {"id": "n", "patient_id": "'P' || n"}),
        tables.visit: (2, {
            "id": "n", "reference": "(10 + n % 90) || 'R' || n", "key": "'k' || n",
            "patient": "50 + n / 2", "referral_id": "NULL", "version": "1",
            "search": "'r' || n || ' p' || n / 2 || ' surname' || n % 9973 || ', given'",
            "urgency": "CASE WHEN n % 100 < 15 THEN 2 + n % 100 / 4 ELSE n % 2 END",
            "state": "CASE WHEN n % 100 > 14 THEN '' WHEN n % 7 > 0 THEN 'seen' ELSE 'open' END",
            "state_on": day.format("n % 400"), "due_on": day.format("n % 500 - 100"),
            "found_on": day.format("n % 365"), "clinic": "'c' || n / 100 % 10",
            "held": "n % 3 = 0", "backlog": "CASE WHEN n % 3 = 0 THEN 'first sweep' ELSE '' END",
            "needs_review": "n % 100 < 4",
            "signed": "n % 11 = 0", "grade": "n % 5",
        }),
        tables.decision: (2, {"id": "n", "visit_id": "n", "version": "1"}),
        tables.reading: (22, {"id": "n", "visit_id": "n"}),
        tables.file: (1, {
            "id": "n", "key": key, "path": "'c0/' || n", "digest": "'d' || n", "result_id": "n",
            "visit_id": "50 + n / 2", "patient_id": "'P' || n / 4", "camera": "'camera ' || n % 4",
        }),
    }  # fmt: skip
    with database.write() as connection:
        for table, (every, values) in copies.items():
            last = 100 + photographs // every
            columns = ", ".join(f'"{each.name}"' for each in table.c)
            chosen = ", ".join(values.get(each.name, f'one."{each.name}"') for each in table.c)
            newest = "ORDER BY id DESC" if "id" in table.c else ""
            connection.execute(
                text(
                    f"WITH RECURSIVE numbers(n) AS (SELECT 100 UNION ALL SELECT n + 1 FROM numbers "
                    f'WHERE n < {last}) INSERT INTO "{table.name}" ({columns}) SELECT {chosen} '
                    f'FROM (SELECT * FROM "{table.name}" {newest} LIMIT 1) one CROSS JOIN numbers'
                )
            )
    if not sqlite:  # as autovacuum would have
        with database.engine.connect().execution_options(
            isolation_level="AUTOCOMMIT"
        ) as connection:
            connection.execute(text("VACUUM ANALYZE"))
