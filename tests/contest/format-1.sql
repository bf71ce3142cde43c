-- A contest as format 1 stores it. It stands for users' files, so it never changes.
PRAGMA application_id = 1279943783;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE accounts (login TEXT PRIMARY KEY, password_hash TEXT NOT NULL);
INSERT INTO "accounts" VALUES('jury','scrypt$4096$7920dd76acaa3d64172501308f5f520e$a8d6e0bad76527d6b322824eb96b04ec66a58868fc4428c6c5a4011ba6ea73d9');
INSERT INTO "accounts" VALUES('owl','scrypt$4096$d50342980e4719760896da9ec3714e3b$0d7d9307f3f9c33feb6293eec5606972d07eab7a67d1d13ca277cb61b018d02f');
INSERT INTO "accounts" VALUES('elk','scrypt$4096$9dfda123a5a1e4877b8920d08941412a$de63391ba72d029595a86b394a010cfba2907bf36a5231bbd4ab8ada1802b888');
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY,
    team_id TEXT NOT NULL REFERENCES teams (id),
    problem_id TEXT NOT NULL REFERENCES problems (id),
    language TEXT NOT NULL,
    purpose TEXT NOT NULL,
    at_ms INTEGER NOT NULL,
    files TEXT NOT NULL,  -- JSON
    receipt TEXT NOT NULL UNIQUE,  -- The same for a form that is sent twice.
    is_ignored INTEGER NOT NULL DEFAULT 0,
    judgement_id INTEGER REFERENCES judgements,
    revision INTEGER NOT NULL  -- The contest's, when this row last changed.
);
INSERT INTO "attempts" VALUES(1,'owl','double','python','contest',1798227852229,'[{"name":"main.py","blob":{"sha256":"e1d57648f5d8862748ad33df19e6c6beaafb90977e85ea02967903699a649370","size_bytes":9}}]','9ea9459c87b246af9d8ca73bad166cb06ce39904ae050bde07906462eb6dbc6e',0,1,8);
INSERT INTO "attempts" VALUES(2,'elk','double','python','contest',1798228452230,'[{"name":"main.py","blob":{"sha256":"f33a926d6e6c8984b87fdaf07e329df9c53b5c769be79ff52358f2cbd3e7a472","size_bytes":24}}]','a2bf8b3d559631e8f17d0780ba2f1fda032276c272c5b00f41375edc1e617e5f',0,NULL,10);
CREATE TABLE contest (
    revision INTEGER NOT NULL,  -- One more after each change.
    settings TEXT NOT NULL,  -- JSON
    clock TEXT NOT NULL,  -- JSON
    cookie_name TEXT NOT NULL
);
INSERT INTO "contest" VALUES(12,'{"id":"club","name":"Club night","style":"ioi","penalty_minutes":20,"penalises_compile_errors":false,"languages":["python"],"max_source_bytes":262144,"submissions_per_minute":1000}','{"duration_ms":18000000,"freeze_ms":3600000,"start_ms":1798227252216,"thawed_ms":null}','labjudge-f6d2e768');
CREATE TABLE editions (id INTEGER PRIMARY KEY, edition TEXT NOT NULL);
INSERT INTO "editions" VALUES(1,'{"id":1,"problem_id":"double","folder":"copies/896bd9c7ec3d21b5/double","digest":"b997ebdb8a4c9b2f344f29dbb67be69090bf2032c4a6d442963f2e15d43fd3b7","title":"Quince doubling","cpu_seconds":1.0,"memory_bytes":268435456,"case_count":2,"max_score":"100","is_uploaded":false}');
CREATE TABLE judgements (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    attempt_id INTEGER NOT NULL REFERENCES attempts,
    rejudge_id INTEGER REFERENCES rejudges,
    judgement TEXT,  -- JSON
    report BLOB  -- The whole Result as JSON, through zlib.
);
INSERT INTO "judgements" VALUES(1,1,NULL,'{"id":1,"edition_id":1,"verdict":"WA","score":"0","subtasks":[["sample","0"],["secret","0"]],"started_ms":1798228451415,"ended_ms":1798228452206,"cpu_seconds":0.020726,"is_doubtful":false}',zlib('{"verdict":"WA","score":"0","max_score":"100","message":"","groups":[{"name":"sample","verdict":"AC","score":"0","max_score":"0"},{"name":"secret","verdict":"WA","score":"0","max_score":"100"}],"cases":[{"outcome":{"case":"sample/1","verdict":"AC","message":"","feedback":"Accepted","usage":{"cpu_seconds":0.02047,"wall_seconds":0.074952,"memory_bytes":8929280},"cached":false,"credit":"1","output_preview":"","stderr_preview":"","output":null,"hint":"","output_key":"","points":null,"exit_code":null,"exception":"","dialogue":"","is_doubtful":false},"score":"0","is_sample":true},{"outcome":{"case":"secret/1","verdict":"WA","message":"line 1: expected 147820, got 4","feedback":"Wrong answer","usage":{"cpu_seconds":0.020726,"wall_seconds":0.098244,"memory_bytes":8970240},"cached":false,"credit":"1","output_preview":"4\n","stderr_preview":"","output":null,"hint":"","output_key":"711d7b067f3018b6","points":null,"exit_code":null,"exception":"","dialogue":"","is_doubtful":false},"score":"0","is_sample":false}],"skipped":[],"language":"python","toolchain":"Python 3.11.7","sandbox":"namespaces"}'));
INSERT INTO "judgements" VALUES(2,2,NULL,NULL,NULL);
INSERT INTO "judgements" VALUES(3,1,1,NULL,NULL);
CREATE TABLE messages (
    id INTEGER PRIMARY KEY,
    at_ms INTEGER NOT NULL,
    text TEXT NOT NULL,
    from_team TEXT REFERENCES teams (id),
    to_team TEXT REFERENCES teams (id),
    reply_to INTEGER REFERENCES messages,
    problem_id TEXT REFERENCES problems (id)
);
INSERT INTO "messages" VALUES(1,1798228452245,'Is n small?','owl',NULL,NULL,'double');
CREATE TABLE problems (
    ordinal INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    label TEXT NOT NULL UNIQUE,
    source BLOB NOT NULL,
    edition_id INTEGER NOT NULL REFERENCES editions
);
INSERT INTO "problems" VALUES(1,'double','A',CAST('/problems/double' AS BLOB),1);
CREATE TABLE rejudged_problems (
    rejudge_id INTEGER NOT NULL REFERENCES rejudges,
    problem_id TEXT NOT NULL REFERENCES problems (id),
    edition_id INTEGER NOT NULL REFERENCES editions,
    is_fix INTEGER NOT NULL,
    PRIMARY KEY (rejudge_id, problem_id)
);
INSERT INTO "rejudged_problems" VALUES(1,'double',1,0);
CREATE TABLE rejudges (
    id INTEGER PRIMARY KEY,
    at_ms INTEGER NOT NULL,
    subject TEXT NOT NULL,
    state TEXT NOT NULL
);
INSERT INTO "rejudges" VALUES(1,1798228452255,'Submission 1','open');
CREATE TABLE sessions (token_hash TEXT PRIMARY KEY, login TEXT NOT NULL REFERENCES accounts);
CREATE TABLE teams (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE REFERENCES accounts,
    name TEXT NOT NULL,
    organisation TEXT NOT NULL,
    is_disqualified INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "teams" VALUES(1,'owl','Owl','',0);
INSERT INTO "teams" VALUES(2,'elk','Elk','',0);
CREATE INDEX attempts_by_revision ON attempts (revision);
CREATE INDEX attempts_by_judgement ON attempts (judgement_id);
CREATE INDEX attempts_by_team ON attempts (team_id, at_ms);
CREATE INDEX judgements_by_attempt ON judgements (attempt_id);
CREATE INDEX judgements_by_rejudge ON judgements (rejudge_id);
CREATE INDEX queue ON judgements (rejudge_id, id) WHERE judgement IS NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('judgements',3);
COMMIT;
