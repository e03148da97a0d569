use super::tables;

/// Each line is `reads / writes`, then `?` if it is opaque, then `|` and the SQL. `~` starts a piece.
fn check(cases: &str) {
    let mut wrong = Vec::new();
    for (expected, sql) in cases.lines().filter_map(|line| line.split_once('|')) {
        let found = summary(&sql.replace("\\n", "\n").replace('~', "\0"));
        if found != expected.trim() {
            wrong.push(format!("{found} |{sql}"));
        }
    }
    assert!(wrong.is_empty(), "found:\n{}", wrong.join("\n"));
}

fn summary(sql: &str) -> String {
    let found = tables(sql);
    let words = found.reads.into_iter().chain(["/".into()]).chain(found.writes);
    Vec::from_iter(words.chain(found.opaque.map(|_| "?".into()))).join(" ")
}

#[test]
fn every_source_is_read() {
    check(
        r#"
        a b /   | SELECT * FROM a x, b y WHERE x.id = y.id
        a b /   | SELECT * FROM (SELECT * FROM a) x, b
        a b /   | SELECT * FROM a JOIN /* hot */ b ON 1
        a b /   | SELECT * FROM a JOIN [b] ON 1
        a b /   | SELECT * FROM a STRAIGHT_JOIN `b`
        a b /   | SELECT * FROM (a CROSS JOIN b)
        a b c / | SELECT (SELECT 1 FROM a) FROM b ORDER BY EXISTS (SELECT 1 FROM c)
        a b /   | SELECT * FROM a, LATERAL (SELECT * FROM b) x
        a b /   | SELECT * FROM a UNION TABLE b
        a b /   | SELECT ARRAY(SELECT id FROM b) FROM a WHERE id = ANY($1)
        a b /   | SELECT * FROM a /*! JOIN b */
        s.a /   | Select * From "S"."A"
        a /     | SELECT * FROM ONLY a
        a /     | SELECT * FROM a FOR UPDATE OF a SKIP LOCKED
        a /     | SELECT * FROM a INDEXED BY i
        a /     | LOCK TABLE a IN EXCLUSIVE MODE
        a b /   | LOCK TABLES a READ, b WRITE
        a /     | COPY a TO STDOUT
        a /     | COPY (SELECT * FROM a) TO STDOUT
        a /     | DECLARE c CURSOR FOR SELECT * FROM a
        a /     | SET @n = (SELECT count(*) FROM a)
        a /     | SELECT n INTO @n FROM a
        "#,
    );
}

#[test]
fn words_that_name_no_table_are_passed_over() {
    check(
        r#"
        a / | SELECT EXTRACT(YEAR FROM at), SUBSTRING(s FROM 2), TRIM(BOTH 'x' FROM s) FROM a
        a / | SELECT * FROM a WHERE x IS DISTINCT FROM y AND note = 'sent from phone'
        a / | -- from b\nSELECT * FROM a
        a / | SELECT * FROM a, unnest($1::int[]) n, generate_series(1, 2), json_each(a.doc)
        a / | SELECT doc #> '{k}', doc ->> 'k', id AS "id!: i64" FROM a WHERE doc ? 'k' AND n = $1::int
        a / | SELECT * FROM a WHERE x = ? AND y = ?2 AND z = :z AND v = @v AND w = $w LIMIT ? OFFSET ?
        a / | SELECT * FROM a WHERE x = :x LIMIT :limit
        /   | SELECT 1
        / a | INSERT INTO a (x, y) SELECT $1, unnest($2::int[]) ON CONFLICT DO NOTHING
        /   | SELECT now(), pg_advisory_lock(1) FROM dual
        /   | BEGIN; SAVEPOINT s; ROLLBACK TO SAVEPOINT s; RELEASE SAVEPOINT s; COMMIT;
        /   | BEGIN IMMEDIATE; END TRANSACTION
        /   | SET LOCAL statement_timeout = '1s'; SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; SHOW server_version
        /   | PRAGMA journal_mode = WAL; PRAGMA main.foreign_keys=ON; VACUUM
        /   | ATTACH DATABASE 'other.db' AS other
        /   | LISTEN jobs; NOTIFY jobs
        /   |
        "#,
    );
}

#[test]
fn a_target_is_written_and_not_read() {
    check(
        r#"
        / a       | INSERT INTO a(x) VALUES (1) ON CONFLICT (x) DO UPDATE SET x = excluded.x + a.x RETURNING x
        / a       | INSERT INTO a SET x = 1 ON DUPLICATE KEY UPDATE x = VALUES(x)
        / a       | INSERT OR IGNORE INTO a VALUES (?1); REPLACE INTO a VALUES (1)
        b / a     | INSERT INTO a SELECT * FROM b
        b / a     | INSERT INTO a (SELECT * FROM b)
        a / a     | INSERT INTO a SELECT * FROM a
        / a       | UPDATE a SET n = n + 1 WHERE id = $1 RETURNING n
        / s.a     | UPDATE ONLY s.a SET n = 1
        b / a     | UPDATE a SET n = b.n FROM b WHERE a.id = b.id
        b / a     | UPDATE OR REPLACE a SET n = (SELECT n FROM b)
        a / b     | UPDATE a x JOIN b y ON x.id = y.id SET y.n = x.n
        a b / a b | UPDATE a JOIN b ON a.id = b.id SET n = 1
        b / a     | DELETE FROM a USING b WHERE a.id = b.id
        a / a     | DELETE FROM a USING a older WHERE a.id > older.id
        a / b     | DELETE y FROM a x JOIN b y ON x.id = y.id
        a / b     | DELETE FROM y USING a x JOIN b y ON x.id = y.id
        b / a     | MERGE INTO a USING b ON a.id = b.id WHEN MATCHED THEN DELETE
        b / a     | SELECT * INTO a FROM b
        / a b     | DELETE FROM a; TRUNCATE b
        / a       | COPY a (x) FROM STDIN BINARY
        / a       | EXPLAIN ANALYZE DELETE FROM a
        / a       | PREPARE p AS DELETE FROM a
        b / a     | CREATE TABLE a AS SELECT * FROM b
        b / a     | CREATE TABLE a LIKE b
        b / a     | CREATE VIEW a AS SELECT * FROM b
        / a       | CREATE TABLE IF NOT EXISTS a (id INTEGER PRIMARY KEY AUTOINCREMENT, at TEXT DEFAULT (datetime('now')))
        / a b     | CREATE TABLE a(x); CREATE INDEX i ON b(x)
        / a b     | ALTER TABLE a RENAME TO b
        / a b     | RENAME TABLE a TO b
        / a b     | DROP TABLE IF EXISTS a, b
        "#,
    );
}

#[test]
fn a_common_table_expression_hides_a_table_only_in_its_scope() {
    check(
        r#"
        a /   | WITH t AS (SELECT * FROM a), u AS (SELECT * FROM t) SELECT * FROM u, (SELECT * FROM T) x
        t /   | WITH t AS (SELECT * FROM t) SELECT * FROM t
        u /   | WITH t AS (SELECT * FROM u), u AS (SELECT 1) SELECT * FROM t
        a /   | WITH RECURSIVE t AS (SELECT * FROM a UNION SELECT * FROM t) SELECT * FROM t
        t /   | SELECT * FROM (WITH t AS (SELECT 1) SELECT * FROM t) x, t
        t /   | WITH t AS (SELECT 1) SELECT * FROM t; SELECT * FROM t
        s.t / | WITH t AS (SELECT 1) SELECT * FROM s.t
        t /   | WITH "T" AS (SELECT 1) SELECT * FROM t
        / t   | WITH t AS (SELECT 1) DELETE FROM t
        a / b | WITH t AS (SELECT id FROM a) UPDATE b SET k = 1 FROM t
        / a b | WITH t AS (DELETE FROM a RETURNING *) INSERT INTO b SELECT * FROM t
        / a   | WITH t AS (UPDATE a SET n = 1 RETURNING *) SELECT * FROM t
        "#,
    );
}

#[test]
fn what_is_not_understood_is_opaque() {
    check(
        r#"
        / ?   | a letter from home
        / ?   | SELECT * FROM
        / ?   | SELECT 'unclosed FROM a
        / ?   | SELECT 1 END DELETE FROM a
        / a ? | DELETE FROM a; FROBNICATE b
        / ?   | CALL purge()
        / ?   | DO $$ BEGIN DELETE FROM a; END $$
        / ?   | EXECUTE p
        / ?   | SELECT purge()
        / ?   | SELECT app.lower('x')
        a / ? | SELECT * FROM a, secrets_of(a.id)
        / ?   | SELECT query_to_xml('SELECT * FROM a', true, true, '')
        / ?   | CREATE FUNCTION f() RETURNS void AS 'DELETE FROM a' LANGUAGE sql
        / a ? | CREATE TRIGGER t AFTER INSERT ON a FOR EACH ROW EXECUTE FUNCTION f()
        / a ? | TRUNCATE a CASCADE
        / ?   | DROP SCHEMA s CASCADE
        / ?   | DROP INDEX i
        / ?   | PRAGMA writable_schema = 1
        / ?   | VACUUM INTO 'copy.db'
        / ?   | SELECT doc #> '{k}' FROM a NOT SQL AT ALL
        "#,
    );
}

#[test]
fn any_piece_may_be_left_out() {
    check(
        r#"
        a /       | SELECT * FROM a~ WHERE email = ~ AND id IN (~)~ ORDER BY ~name~, id DESC~ LIMIT ~ OFFSET 1
        a /       | SELECT * FROM a~ WHERE ~ AND ~x = ~ WHERE ~ AND ~lower(y) LIKE ~ ORDER BY x~ ORDER BY y
        a /       | SELECT ~id~name~ FROM a
        / a       | INSERT INTO a (x, y) ~ ON CONFLICT (x) DO UPDATE SET y = excluded.y~ RETURNING id
        / a       | INSERT INTO a (x, y) ~
        b /       | SELECT * FROM b~
        / a       | INSERT INTO a (~x~y~) VALUES (~)
        / a       | INSERT INTO a (x, y) ~now()~DEFAULT
        / a       | UPDATE a SET ~x = ~y = ~ WHERE id = ~
        / a       | UPDATE a SET x = v.x FROM (~) AS v(id, x) WHERE a.id = v.id
        a b /     | SELECT * FROM a~ JOIN b ON a.id = b.id~ WHERE x = ~
        a b /     | SELECT * FROM a~, b
        a b /     | SELECT * FROM a WHERE x = ~ AND EXISTS (SELECT 1 FROM b WHERE y = ~)
        a b /     | SELECT * FROM a~ WHERE x = 1~ JOIN b ON true
        a b /     | SELECT * FROM ~a ~ WHERE ~b
        / a b     | DELETE FROM ~a ~b
        a ab ac / | SELECT * FROM a~b ~c
        a / b     |~SELECT * FROM a~DELETE FROM b
        a / b     | SELECT * FROM a~; DELETE FROM b
        a / ?     | SELECT * FROM a WHERE ~purge()
        a / ?     | SELECT * FROM a~ NO SUCH CLAUSE FROM b
        / ?       | NO SUCH STATEMENT~ WHERE x
        "#,
    );
}

#[test]
fn size_and_nesting_are_bounded() {
    // The stack of a main thread, since a test's own is a quarter of that.
    std::thread::Builder::new().stack_size(8 << 20).spawn(parse_large_statements).unwrap().join().unwrap();
}

fn parse_large_statements() {
    let rows = format!("INSERT INTO a VALUES {}(0, 'x')", "(1, 'x'), ".repeat(5000));
    assert_eq!(summary(&rows), "/ a");
    let nested = format!("SELECT {}1{} FROM a", "coalesce((SELECT ".repeat(5), " FROM b))".repeat(5));
    assert_eq!(summary(&nested), "a b /");
    for (before, after) in [("(SELECT ", ")"), ("* FROM (SELECT ", ") x"), ("abs(", ")"), ("(", ")")] {
        tables(&format!("SELECT {}1{} FROM", before.repeat(16), after.repeat(16))).opaque.expect("it has no table");
    }
    for (before, after) in
        [("(", ")"), ("NOT ", ""), ("1 + ", ""), ("CASE WHEN ", " THEN 1 END"), ("", " UNION SELECT f()")]
    {
        for times in [1000, 100_000] {
            let sql = format!("SELECT {}1{} FROM a", before.repeat(times), after.repeat(times));
            assert!(tables(&sql).opaque.is_some(), "{times} times {before}{after}");
        }
    }
}
