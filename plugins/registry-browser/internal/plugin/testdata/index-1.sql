PRAGMA user_version = 1;
CREATE TABLE identity (id TEXT NOT NULL);
INSERT INTO identity VALUES ('fixture');
CREATE TABLE servers (
	id INTEGER PRIMARY KEY, source TEXT NOT NULL, name TEXT NOT NULL COLLATE NOCASE, exact TEXT NOT NULL, version TEXT NOT NULL,
	listed INTEGER NOT NULL, pass INTEGER NOT NULL, place INTEGER NOT NULL, owner TEXT NOT NULL, subject TEXT NOT NULL,
	verified INTEGER NOT NULL, prior REAL NOT NULL, heading TEXT NOT NULL, body TEXT NOT NULL, UNIQUE (name, exact, source));
CREATE INDEX servers_listed ON servers (source, listed);
CREATE INDEX servers_subject ON servers (subject, place);
CREATE INDEX servers_verified ON servers (length(owner), owner) WHERE verified AND listed;
CREATE TABLE records (server INTEGER PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE targets (target TEXT NOT NULL, server INTEGER NOT NULL, PRIMARY KEY (target, server)) WITHOUT ROWID;
CREATE INDEX targets_server ON targets (server);
CREATE TABLE withdrawn (name TEXT NOT NULL, version TEXT NOT NULL, record TEXT NOT NULL, PRIMARY KEY (name, version));
CREATE TABLE details (name TEXT PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE counts (source TEXT PRIMARY KEY, listed INTEGER NOT NULL);
CREATE TABLE vocabulary (term TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE VIRTUAL TABLE search USING fts5 (source, owner, heading, body, content='', contentless_delete=1, detail=column, tokenize=ascii);
INSERT INTO servers VALUES (1, 'official', 'com.example/weather', 'com.example/weather', '2.0.0', 1, 1, 40, 'example', 'weather', 1, 1.2, ' exampl weather ', ' forecast ');
INSERT INTO records VALUES (1, '{"source":"official","name":"com.example/weather","description":"Forecasts","version":"2.0.0","status":"active","remotes":[{"type":"streamable-http","url":"https://weather.example.com/mcp"}]}');
INSERT INTO targets VALUES ('remote:https://weather.example.com/mcp', 1);
INSERT INTO counts VALUES ('official', 1);
INSERT INTO vocabulary VALUES ('exampl'), ('forecast'), ('weather');
INSERT INTO search (rowid, source, owner, heading, body) VALUES (40 << 32 | 1, 'official', 'example', ' exampl weather ', ' forecast ');
